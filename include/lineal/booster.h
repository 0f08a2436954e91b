/* booster.h: trained trees. Programs include lineal.h. */
#ifndef LINEAL_BOOSTER_H
#define LINEAL_BOOSTER_H

#include "lineal/context.h"
#include "lineal/dataset.h"

LIN_BEGIN_C

/* Its trees never change, and it belongs to no context. */
typedef struct lin_booster lin_booster;

/* XGBoost's JSON or UBJSON, or LightGBM's text, told by content. */
LIN_API LIN_CHECKED lin_status lin_booster_from_file(const char *path, lin_booster **out,
                                                     lin_error *err);
LIN_API LIN_CHECKED lin_status lin_booster_from_bytes(const void *bytes, size_t size,
                                                      lin_booster **out, lin_error *err);
/* A copy with every `step`th round from `first_round` to before `end_round`. Unless those are all,
 * it lacks the attributes best_iteration and best_score. */
LIN_API LIN_CHECKED lin_status lin_booster_slice(const lin_booster *booster, int first_round,
                                                 int end_round, int step, lin_booster **out,
                                                 lin_error *err);
LIN_API void lin_booster_free(lin_booster *booster);

/* `format` is "json", "ubjson" or "lightgbm". The context gets a warning for each thing that the
 * format changes. The caller passes *bytes to free(). */
LIN_API LIN_CHECKED lin_status lin_booster_to_bytes(lin_context *context,
                                                    const lin_booster *booster, const char *format,
                                                    char **bytes, size_t *size, lin_error *err);
/* Whole or not at all. A NULL `format` is "ubjson" for a path that ends in .ubj, and else "json".
 */
LIN_API LIN_CHECKED lin_status lin_booster_save(lin_context *context, const lin_booster *booster,
                                                const char *path, const char *format,
                                                lin_error *err);

LIN_API int64_t lin_booster_features(const lin_booster *booster);
LIN_API int lin_booster_outputs(const lin_booster *booster);
LIN_API int lin_booster_rounds(const lin_booster *booster);
/* In the rounds before `end_round`; -1 if there are not so many. */
LIN_API int64_t lin_booster_trees(const lin_booster *booster, int end_round);
LIN_API int lin_booster_is_categorical(const lin_booster *booster, int64_t feature);
/* These last until they are set or the booster is freed. What it lacks is NULL. */
LIN_API const char *lin_booster_objective(const lin_booster *booster);
LIN_API const char *lin_booster_feature_name(const lin_booster *booster, int64_t feature);
LIN_API const char *lin_booster_attribute(const lin_booster *booster, const char *name);
LIN_API const char *lin_booster_attribute_name(const lin_booster *booster, size_t index);
LIN_API const char *lin_booster_category(const lin_booster *booster, int64_t feature, size_t code);

/* No other thread may use the booster during these two. NULL takes a name or a value away. */
LIN_API LIN_CHECKED lin_status lin_booster_set_feature_name(lin_booster *booster, int64_t feature,
                                                            const char *name, lin_error *err);
LIN_API LIN_CHECKED lin_status lin_booster_set_attribute(lin_booster *booster, const char *name,
                                                         const char *value, lin_error *err);

/* `kind` is "value" or "margin", as [row][output]; "shap", as [row][output][features + 1] with the
 * bias last; or "leaf", as [row][tree] with the nodes numbered as in the saved model.
 * It uses the rounds from `first_round` to before `end_round`; 0 and 0 mean all.
 * `out` has room for `capacity` floats, and may be in GPU memory if the cells are. */
LIN_API LIN_CHECKED lin_status lin_booster_predict(lin_context *context, const lin_booster *booster,
                                                   const lin_dataset *dataset, const char *kind,
                                                   int first_round, int end_round, float *out,
                                                   size_t capacity, lin_location location,
                                                   lin_error *err);
/* One number for each feature. `kind` is "gain", "total_gain", "cover", "total_cover" or "weight".
 */
LIN_API LIN_CHECKED lin_status lin_booster_importance(const lin_booster *booster, const char *kind,
                                                      double *out, size_t capacity, lin_error *err);

LIN_END_C

#endif
