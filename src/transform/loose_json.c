#include "transform/loose_json.h"

#include "base/json.h"
#include "io/fields.h"

static const char punctuation[] = "{}[]:,\"'\r\n";

static size_t quoted_length(const char *at)
{
    size_t length = 1;
    for (; at[length] && at[length] != *at; length++)
        length += at[length] == '\\' && at[length + 1];
    return length + (at[length] != '\0');
}

/* Numbers and booleans become strings too, which keeps their spelling for a constant's value. */
static void quote_bare_words(const char *at, lin_text *json)
{
    for (size_t length; *at; at += length) {
        length = strcspn(at, punctuation);
        lin_span word = lin_trim((lin_span){at, at + length});
        if (!lin_span_is_empty(word)) {
            lin_text_printf(json, "\"%.*s\"", (int)lin_span_length(word), word.begin);
            continue;
        }
        if (length == 0) length = *at == '"' || *at == '\'' ? quoted_length(at) : 1;
        lin_text_append(json, at, length);
    }
}

static lin_status parse(const char *json, json_object **out, lin_error *err)
{
    lin_json read;
    LIN_TRY(lin_json_parse(json, &read, err));
    *out = read.value;
    if (json_object_is_type(*out, json_type_object)) return LIN_OK;
    if (!read.fault)
        return lin_fail(err, LIN_ERR_ARGUMENT, "the spec must be a JSON object, in braces");
    size_t parsed = LIN_MIN(read.parsed, strlen(json));
    int shown = (int)LIN_MIN(parsed, 40);
    return lin_fail(err, LIN_ERR_ARGUMENT, "the spec is not valid JSON: %s\nThe fault follows %.*s",
                    read.fault, shown, json + parsed - shown);
}

lin_status lin_parse_spec(const char *text, json_object **out, lin_error *err)
{
    *out = NULL;
    lin_text json = {0};
    quote_bare_words(text, &json);
    lin_status status = lin_text_status(&json, err);
    if (status == LIN_OK) status = parse(lin_text_string(&json), out, err);
    lin_text_free(&json);
    return status;
}

const char *lin_spec_as_text(json_object *value)
{
    const char *text = json_object_get_string(value);
    return text ? text : "";
}

static lin_status refuse(const char *what, const char *wanted, json_object *value, lin_error *err)
{
    if (!value)
        return lin_fail(err, LIN_ERR_ARGUMENT, "the spec lacks %s, which is %s", what, wanted);
    return lin_fail(err, LIN_ERR_ARGUMENT, "in the spec, %s must be %s, not \"%.40s\"", what,
                    wanted, lin_spec_as_text(value));
}

lin_status lin_spec_as_count(json_object *value, const char *what, int64_t *out, lin_error *err)
{
    if (lin_parse_whole(lin_span_of(lin_spec_as_text(value)), out) && *out >= 1 &&
        *out <= INT32_MAX)
        return LIN_OK;
    return refuse(what, "a whole number from 1 up", value, err);
}

lin_status lin_spec_count(const json_object *object, const char *key, int64_t *out, lin_error *err)
{
    json_object *value = json_object_object_get(object, key);
    return value ? lin_spec_as_count(value, key, out, err) : LIN_OK;
}

lin_status lin_spec_flag(const json_object *object, const char *key, bool *out, lin_error *err)
{
    json_object *value = json_object_object_get(object, key);
    if (!value || lin_parse_boolean(lin_span_of(lin_spec_as_text(value)), out)) return LIN_OK;
    return refuse(key, "true or false", value, err);
}

lin_status lin_spec_choice(const json_object *object, const char *key, const char *const *choices,
                           int *out, lin_error *err)
{
    json_object *value = json_object_object_get(object, key);
    if (!value && *out >= 0) return LIN_OK;
    for (*out = 0; choices[*out]; ++*out)
        if (lin_span_spells(lin_span_of(lin_spec_as_text(value)), choices[*out])) return LIN_OK;

    lin_text listed = {0};
    for (int i = 0; choices[i]; i++)
        lin_text_printf(&listed, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    lin_status status = refuse(key, lin_text_string(&listed), value, err);
    lin_text_free(&listed);
    return status;
}
