/* page.c: page.html, with each {{file}} put in its place, and the record in that of {{record}}. */
#include "report/document.h"
#include "report/inert_json.h"
#include "report/page_files.h"

#include <string.h>

static const char *text_of(const char *name, size_t length)
{
    for (const lin_page_file *file = lin_page_files; file->name; file++)
        if (strlen(file->name) == length && memcmp(file->name, name, length) == 0)
            return file->text;
    return NULL;
}

static lin_status write_page(const lin_view *view, lin_text *page, lin_error *err)
{
    const char *rest = text_of("page.html", strlen("page.html"));
    if (!rest) return lin_fail(err, LIN_ERR_UNSUPPORTED, "this build lacks the report's page");
    for (const char *mark; (mark = strstr(rest, "{{"));) {
        lin_text_append(page, rest, (size_t)(mark - rest));
        const char *name = mark + strlen("{{");
        size_t length = strcspn(name, "}");
        const char *file = text_of(name, length);
        if (file)
            lin_text_add(page, file);
        else
            lin_add_inert_json(page, lin_report_document(view));
        rest = name + length + strlen("}}");
    }
    lin_text_add(page, rest);
    return LIN_OK;
}

lin_status lin_report_page(lin_engine *engine, lin_text *text, lin_error *err)
{
    return lin_view_write(engine, write_page, text, err);
}
