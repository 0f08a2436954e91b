/* config_file.c: SystemDS's configuration, <root><sysds.some.key>value</sysds.some.key></root>. */
#include "api/options.h"
#include "io/whole_file.h"

#include <ctype.h>
#include <expat.h>

enum { MOST_BYTES = 1 << 20 };

typedef struct reader {
    XML_Parser parser;
    lin_options *options;
    int depth;
    lin_text value;
    lin_status status;
    lin_error *err;
} reader;

static void begin_element(void *opaque, const XML_Char *name, const XML_Char **attributes)
{
    (void)name, (void)attributes;
    reader *config = opaque;
    config->depth++;
    lin_text_free(&config->value);
}

static void add_text(void *opaque, const XML_Char *text, int length)
{
    reader *config = opaque;
    lin_text_append(&config->value, text, (size_t)length);
}

static const char *trimmed(lin_text *text)
{
    while (text->length > 0 && isspace((unsigned char)text->data[text->length - 1]))
        text->data[--text->length] = '\0';
    const char *start = lin_text_string(text);
    while (isspace((unsigned char)*start))
        start++;
    return start;
}

static void end_element(void *opaque, const XML_Char *name)
{
    reader *config = opaque;
    if (config->depth-- != 2 || config->status != LIN_OK) return;
    config->status = lin_text_status(&config->value, config->err);
    if (config->status == LIN_OK)
        config->status =
            lin_options_set(config->options, name, trimmed(&config->value), config->err);
    if (config->status != LIN_OK) XML_StopParser(config->parser, XML_FALSE);
}

/* Entities can nest without bound, and some versions of expat follow them by recursion. */
static void refuse_entities(void *opaque, const XML_Char *name, const XML_Char *system,
                            const XML_Char *public, int declares)
{
    (void)name, (void)system, (void)public;
    reader *config = opaque;
    if (!declares) return;
    config->status = lin_fail(config->err, LIN_ERR_UNSUPPORTED,
                              "a configuration cannot have declarations in its DOCTYPE");
    XML_StopParser(config->parser, XML_FALSE);
}

static lin_status parse(lin_options *options, const char *path, const lin_text *text,
                        lin_error *err)
{
    reader config = {.parser = XML_ParserCreate(NULL), .options = options, .err = err};
    if (!config.parser) return lin_fail_memory(err);
    XML_SetUserData(config.parser, &config);
    XML_SetElementHandler(config.parser, begin_element, end_element);
    XML_SetStartDoctypeDeclHandler(config.parser, refuse_entities);
    XML_SetCharacterDataHandler(config.parser, add_text);

    if (XML_Parse(config.parser, lin_text_string(text), (int)text->length, XML_TRUE) !=
        XML_STATUS_OK) {
        if (config.status == LIN_OK)
            config.status = lin_fail(err, LIN_ERR_FORMAT, "not valid XML: %s",
                                     XML_ErrorString(XML_GetErrorCode(config.parser)));
        lin_error_set(err, config.status, "%s:%lu: %s", path,
                      (unsigned long)XML_GetCurrentLineNumber(config.parser), err->message);
    }
    XML_ParserFree(config.parser);
    lin_text_free(&config.value);
    return config.status;
}

lin_status lin_options_load(lin_options *options, const char *path, lin_error *err)
{
    lin_text text = {0};
    lin_status status = lin_read_file_within(path, MOST_BYTES, "a configuration", &text, err);
    if (status == LIN_OK) status = parse(options, path, &text, err);
    lin_text_free(&text);
    return status;
}
