#include "base/json_builder.h"

#include "base/number.h"

#include <math.h>

lin_json_builder lin_json_begin(void)
{
    json_object *root = json_object_new_object();
    return (lin_json_builder){root, root == NULL};
}

json_object *lin_json_end(lin_json_builder *json)
{
    if (!json->failed) return json->root;
    json_object_put(json->root);
    return NULL;
}

/* To json-c, a NULL member is null. */
static json_object *attach(lin_json_builder *json, json_object *parent, const char *key,
                           json_object *member)
{
    if (parent && (key ? json_object_object_add(parent, key, member)
                       : json_object_array_add(parent, member)) == 0)
        return member;
    json_object_put(member);
    json->failed = true;
    return NULL;
}

json_object *lin_json_add(lin_json_builder *json, json_object *parent, const char *key,
                          json_object *member)
{
    return attach(json, member ? parent : NULL, key, member);
}

json_object *lin_json_add_object(lin_json_builder *json, json_object *parent, const char *key)
{
    return lin_json_add(json, parent, key, json_object_new_object());
}

json_object *lin_json_add_array(lin_json_builder *json, json_object *parent, const char *key)
{
    return lin_json_add(json, parent, key, json_object_new_array());
}

void lin_json_add_integer(lin_json_builder *json, json_object *parent, const char *key,
                          int64_t integer)
{
    lin_json_add(json, parent, key, json_object_new_int64(integer));
}

void lin_json_add_number(lin_json_builder *json, json_object *parent, const char *key,
                         double number)
{
    if (!isfinite(number)) {
        attach(json, parent, key, NULL);
        return;
    }
    char shortest[LIN_NUMBER_TEXT_SIZE];
    lin_format_double(number, shortest);
    lin_json_add(json, parent, key, json_object_new_double_s(number, shortest));
}

void lin_json_add_boolean(lin_json_builder *json, json_object *parent, const char *key, bool holds)
{
    lin_json_add(json, parent, key, json_object_new_boolean(holds));
}

void lin_json_add_string(lin_json_builder *json, json_object *parent, const char *key,
                         const char *string)
{
    if (string)
        lin_json_add(json, parent, key, json_object_new_string(string));
    else
        attach(json, parent, key, NULL);
}
