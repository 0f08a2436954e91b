#include "dml/report.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

/* The bytes of a long line that are shown on each side of the fault. */
enum { CONTEXT = 100 };

typedef struct line {
    const char *begin, *fault, *end;
} line;

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

static line find_line(const dml_file *file, lin_position where)
{
    const char *begin = file->text, *file_end = file->text + file->length;
    for (uint32_t number = 1; number < where.line && begin < file_end; begin++)
        if (*begin == '\n') number++;
    const char *end = begin;
    while (end < file_end && *end != '\n')
        end++;
    if (end > begin && end[-1] == '\r') end--;
    return (line){begin, begin + LIN_MIN((size_t)where.column - 1, (size_t)(end - begin)), end};
}

/* Positions count bytes, but editors count characters. */
static uint32_t shown_column(line source)
{
    uint32_t column = 1;
    for (const char *at = source.begin; at < source.fault; at++)
        if (!continues_character(*at)) column++;
    return column;
}

static line shorten(line source)
{
    if (source.fault - source.begin > CONTEXT) source.begin = source.fault - CONTEXT;
    if (source.end - source.fault > CONTEXT) {
        source.end = source.fault + CONTEXT;
        while (source.end > source.fault && continues_character(*source.end))
            source.end--;
    }
    while (source.begin < source.fault &&
           (continues_character(*source.begin) || *source.begin == ' ' || *source.begin == '\t'))
        source.begin++;
    return source;
}

static void add_excerpt(lin_text *report, line source, size_t fault_length)
{
    line shown = shorten(source);
    bool cut_before = source.fault - source.begin > CONTEXT;

    lin_text_add(report, cut_before ? "\n    ..." : "\n    ");
    for (const char *at = shown.begin; at < shown.end; at++)
        lin_text_append(report, (unsigned char)*at < ' ' ? " " : at, 1);
    if (shown.end < source.end) lin_text_add(report, "...");

    lin_text_printf(report, "\n    %*s^", (int)shown_column(shown) - 1 + (cut_before ? 3 : 0), "");
    size_t marked = LIN_MIN(fault_length, (size_t)(shown.end - shown.fault));
    for (size_t i = 1; i < marked; i++)
        if (!continues_character(shown.fault[i])) lin_text_add(report, "~");
}

static bool is_in_script(const dml_program *program, lin_position where)
{
    return where.line > 0 && where.file < program->files.count;
}

void dml_locate(const dml_program *program, lin_position where, lin_error *err)
{
    lin_text report = {0};
    const char *rest = strchrnul(err->message, '\n');
    int headline = (int)(rest - err->message);
    uint32_t column = 0;

    if (is_in_script(program, where)) {
        const dml_file *file = &program->files.items[where.file];
        line source = find_line(file, where);
        column = shown_column(source);
        lin_text_printf(&report, "%s:%u:%u: error: %.*s", file->name, where.line, column, headline,
                        err->message);
        add_excerpt(&report, source, where.length);
    } else {
        lin_text_printf(&report, "%s: error: %.*s", program->job->name, headline, err->message);
    }
    while (*rest && rest[1]) {
        const char *note = rest + 1;
        rest = strchrnul(note, '\n');
        lin_text_printf(&report, "\n  %.*s", (int)(rest - note), note);
    }

    /* Without memory for the report, the bare message is the best there is. */
    if (!report.failed) lin_error_set(err, err->status, "%s", lin_text_string(&report));
    err->line = column ? where.line : 0;
    err->column = column;
    lin_text_free(&report);
}

void dml_note_place(const dml_program *program, const char *note, lin_position where,
                    lin_error *err)
{
    if (!is_in_script(program, where)) return;
    const dml_file *file = &program->files.items[where.file];
    size_t used = strlen(err->message);
    snprintf(err->message + used, sizeof err->message - used, "\n  %s %s:%u:%u", note, file->name,
             where.line, shown_column(find_line(file, where)));
}
