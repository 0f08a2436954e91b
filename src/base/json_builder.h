/* json_builder.h: makes a json-c document, with one check for failure at the end. */
#ifndef LIN_BASE_JSON_BUILDER_H
#define LIN_BASE_JSON_BUILDER_H

#include "base/json.h"

typedef struct lin_json_builder {
    json_object *root;
    bool failed; /* for want of memory; later additions then go nowhere */
} lin_json_builder;

/* The root is an object. */
lin_json_builder lin_json_begin(void);
/* The caller releases it. NULL if any addition failed. */
json_object *lin_json_end(lin_json_builder *json);

/* Each adds to an object, or to an array if `key` is NULL. The parent owns what is returned. */

/* Takes over `member`; NULL counts as a failure. */
json_object *lin_json_add(lin_json_builder *json, json_object *parent, const char *key,
                          json_object *member);
json_object *lin_json_add_object(lin_json_builder *json, json_object *parent, const char *key);
json_object *lin_json_add_array(lin_json_builder *json, json_object *parent, const char *key);
void lin_json_add_integer(lin_json_builder *json, json_object *parent, const char *key,
                          int64_t integer);
/* JSON has no NaN or infinity, so those are null. */
void lin_json_add_number(lin_json_builder *json, json_object *parent, const char *key,
                         double number);
void lin_json_add_boolean(lin_json_builder *json, json_object *parent, const char *key, bool holds);
/* NULL is null. */
void lin_json_add_string(lin_json_builder *json, json_object *parent, const char *key,
                         const char *string);

#endif
