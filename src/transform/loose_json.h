/* loose_json.h: the JSON of SystemDS's specs, in which strings need no quotes. */
#ifndef LIN_TRANSFORM_LOOSE_JSON_H
#define LIN_TRANSFORM_LOOSE_JSON_H

#include "base/status.h"

#include <json-c/json.h>

/* The caller passes *out to json_object_put, even after a failure. */
LIN_CHECKED lin_status lin_parse_spec(const char *text, json_object **out, lin_error *err);

/* Each leaves `out` alone if the object, which may be NULL, lacks the key. */
LIN_CHECKED lin_status lin_spec_count(const json_object *object, const char *key, int64_t *out,
                                      lin_error *err);
LIN_CHECKED lin_status lin_spec_flag(const json_object *object, const char *key, bool *out,
                                     lin_error *err);
/* The index among `choices`, which end in NULL. A missing key is an error while *out is -1. */
LIN_CHECKED lin_status lin_spec_choice(const json_object *object, const char *key,
                                       const char *const *choices, int *out, lin_error *err);

/* A whole number from 1 up. `what` names it in a message. */
LIN_CHECKED lin_status lin_spec_as_count(json_object *value, const char *what, int64_t *out,
                                         lin_error *err);
/* Any value, even NULL, as text that lasts as long as the value. */
const char *lin_spec_as_text(json_object *value);

#endif
