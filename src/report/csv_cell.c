#include "report/csv_cell.h"

#include "base/number.h"

#include <string.h>

static bool is_formula(const char *cell)
{
    const char *start = cell + strspn(cell, " \t\r\n");
    double number = 0;
    return *start && strchr("=+-@", *start) &&
           !lin_parse_double(cell, cell + strlen(cell), &number);
}

void lin_add_report_cell(lin_text *text, const char *cell)
{
    /* Some spreadsheets split a line at semicolons or tabs. */
    bool quoted = strpbrk(cell, ",;\t\"\r\n") != NULL;
    if (quoted) lin_text_add(text, "\"");
    if (is_formula(cell)) lin_text_add(text, "'");
    for (; *cell; cell++)
        lin_text_append(text, *cell == '"' ? "\"\"" : cell, *cell == '"' ? 2 : 1);
    if (quoted) lin_text_add(text, "\"");
}
