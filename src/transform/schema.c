/* schema.c: the types that cells spell, by SystemDS's rules. */
#include "io/fields.h"
#include "transform/cleaning.h"
#include "transform/java_text.h"
#include "transform/recipe.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The types of columns, and those that SystemDS has besides. */
typedef enum kind {
    BOOLEAN = LIN_FRAME_BOOLEAN,
    INT32,
    INT64,
    FP32,
    FP64,
    STRING,
    CHARACTER,
    HASH32,
    HASH64,
    UNKNOWN
} kind;

static const char *name_of(kind type)
{
    static const char *const others[] = {"CHARACTER", "HASH32", "HASH64", "UNKNOWN"};
    return type > STRING ? others[type - CHARACTER] : lin_frame_type_name((lin_frame_type)type);
}

/* ---- Single cells -------------------------------------------------------------------------- */

static const char digits[] = "0123456789";

static bool spells_boolean(const char *text)
{
    static const char *const words[] = {"true", "True", "TRUE", "false", "False", "FALSE"};
    for (size_t i = 0; i < LIN_COUNT(words); i++)
        if (strcmp(text, words[i]) == 0) return true;
    if (!text[1]) return strchr("01tTfF", *text);
    return strchr("01", *text) && text[1] == '.' && text[2] && !text[2 + strspn(text + 2, "0")];
}

static kind integer_kind(const char *text)
{
    const char *first = text + (*text == '-'), *end = first + strspn(first, digits);
    int64_t number;
    if ((*end && (*end != '.' || end[1 + strspn(end + 1, "0")])) || strlen(text) > 22 ||
        !lin_parse_integer(text, end, &number))
        return UNKNOWN;
    return number >= INT32_MIN && number <= INT32_MAX ? INT32 : INT64;
}

static kind real_kind(const char *text)
{
    size_t length = strlen(text);
    double number;
    if (length > 30 || !lin_parse_cell(lin_span_of(text), &number)) return UNKNOWN;
    if (!strpbrk(text, digits)) return FP32; /* NaN or an infinity */
    if (text[strspn(text, "0123456789+-.eE")]) return UNKNOWN;
    if (length <= 7 + (size_t)(*text == '-')) return FP32;
    if (length >= 13 || number >= 1e4 || number < 1e-5) return FP64;
    return (kind)lin_frame_type_for(number, LIN_FRAME_FP32);
}

/* Tries only the kinds that a column may still take once it is of the kind `least`. */
static kind kind_of(const char *text, kind least)
{
    if (!text || !*text) return UNKNOWN;
    if (least == UNKNOWN) least = BOOLEAN;
    if (least == BOOLEAN && spells_boolean(text)) return BOOLEAN;
    kind number = least <= INT64 ? integer_kind(text) : UNKNOWN;
    if (number == UNKNOWN && least <= FP64) number = real_kind(text);
    if (number != UNKNOWN) return number;
    if (least <= CHARACTER && lin_java_length(lin_span_of(text)) == 1) return CHARACTER;
    size_t length = strspn(text, "0123456789abcdef");
    return text[length] || length < 4 || length > 16 ? STRING : length <= 8 ? HASH32 : HASH64;
}

static kind common_kind(kind column, kind cell)
{
    if (column == UNKNOWN || column == cell) return cell;
    if (cell == STRING || column == CHARACTER || cell == CHARACTER) return STRING;
    if (cell > CHARACTER && (column == FP32 || column == FP64)) return STRING;
    return LIN_MAX(column, cell);
}

/* ---- Schemas ------------------------------------------------------------------------------- */

static kind detect_kind(const lin_frame_column *column, int64_t rows, bool *gaps)
{
    kind found = column->type == LIN_FRAME_STRING ? UNKNOWN
                 : column->type == LIN_FRAME_FP64 ? BOOLEAN
                                                  : (kind)column->type;
    *gaps = false;
    for (int64_t i = 0; i < rows && found != STRING; i++) {
        if (column->type == LIN_FRAME_STRING) {
            kind cell = kind_of(column->cells[i].text, found);
            *gaps = *gaps || cell == UNKNOWN;
            if (cell != UNKNOWN) found = common_kind(found, cell);
        } else if (!column->present[i]) {
            *gaps = true;
        } else if (column->type == LIN_FRAME_FP64) {
            found = (kind)lin_frame_type_for(column->cells[i].real, (lin_frame_type)found);
        }
    }
    *gaps = *gaps && found != STRING;
    return found;
}

static lin_status make_schema(const lin_frame *frame, bool detect, lin_frame **out, lin_error *err)
{
    lin_frame *schema = NULL;
    lin_status status = lin_frame_new(1, frame->cols, NULL, &schema, err);
    for (int64_t j = 0; status == LIN_OK && j < frame->cols; j++) {
        const lin_frame_column *column = frame->columns[j];
        bool gaps = false;
        kind type = detect ? detect_kind(column, frame->rows, &gaps) : (kind)column->type;
        char name[LIN_NUMBER_TEXT_SIZE];
        (void)snprintf(name, sizeof name, "%s%s", name_of(type), gaps ? LIN_ENTRY_DOT "n" : "");
        status = lin_frame_set_text(schema, 0, j, name, err);
    }
    return lin_frame_deliver(schema, status, out);
}

lin_status lin_frame_declared_schema(const lin_frame *frame, lin_frame **out, lin_error *err)
{
    return make_schema(frame, false, out, err);
}

lin_status lin_frame_detect_schema(const lin_frame *frame, lin_frame **out, lin_error *err)
{
    return make_schema(frame, true, out, err);
}

static lin_status kind_in_schema(const lin_frame *schema, int64_t col, kind *out, bool *gaps,
                                 lin_error *err)
{
    char buffer[LIN_NUMBER_TEXT_SIZE], name[LIN_NUMBER_TEXT_SIZE];
    const char *text = lin_frame_text(schema, 0, col, buffer);
    (void)snprintf(name, sizeof name, "%s", text ? text : "null");
    char *dot = strstr(name, LIN_ENTRY_DOT);
    *gaps = dot != NULL;
    if (dot) *dot = '\0';
    for (*out = CHARACTER; *out <= UNKNOWN; ++*out)
        if (strcmp(name, name_of(*out)) == 0) return LIN_OK;
    lin_frame_type type;
    LIN_TRY(lin_frame_type_parse(name, &type, err));
    *out = (kind)type;
    return LIN_OK;
}

/* Unless the schema allows for gaps, a missing number is zero. */
static lin_status convert_column(const lin_frame *frame, int64_t col, bool gaps,
                                 lin_frame *converted, lin_error *err)
{
    lin_frame_column *column = converted->columns[0];
    for (int64_t i = 0; i < frame->rows; i++) {
        lin_scalar cell;
        if (lin_frame_get(frame, i, col, &cell)) {
            lin_status status = lin_frame_set(converted, i, 0, &cell, err);
            char buffer[LIN_NUMBER_TEXT_SIZE];
            if (status == LIN_ERR_TYPE)
                return lin_fail(err, status,
                                "row %" PRId64 ", column %" PRId64
                                " is \"%.40s\", which is not %s\n"
                                "dropInvalidType removes such cells.",
                                i + 1, col + 1, lin_frame_text(frame, i, col, buffer),
                                lin_frame_type_name(column->type));
            LIN_TRY(status);
        }
        if (!gaps && column->type != LIN_FRAME_STRING) column->present[i] = true;
    }
    return LIN_OK;
}

lin_status lin_frame_apply_schema(lin_frame *frame, const lin_frame *schema, lin_error *err)
{
    LIN_TRY(lin_frame_check_row(frame, schema, "the schema", err));
    for (int64_t j = 0; j < frame->cols; j++) {
        kind wanted;
        bool gaps;
        LIN_TRY(kind_in_schema(schema, j, &wanted, &gaps, err));
        lin_frame_type type = (lin_frame_type)LIN_MIN(wanted, STRING);
        if (type == frame->columns[j]->type) continue;
        lin_frame *converted;
        LIN_TRY(lin_frame_new(frame->rows, 1, &type, &converted, err));
        lin_status status = convert_column(frame, j, gaps, converted, err);
        if (status == LIN_OK) lin_frame_share_column(frame, j, converted, 0);
        lin_frame_release(converted);
        LIN_TRY(status);
    }
    return LIN_OK;
}

/* ---- Misfits ------------------------------------------------------------------------------- */

/* A kind, whatever its size. */
static kind family_of(kind type)
{
    return type == INT32 || type == FP32 || type == HASH32 ? type + 1 : type;
}

/* Judged without its case, its quotes and the space around it. UNKNOWN if it is missing. */
static kind family_at(const lin_frame *frame, int64_t row, int64_t col)
{
    char buffer[LIN_NUMBER_TEXT_SIZE], plain[2 * LIN_NUMBER_TEXT_SIZE];
    const char *text = lin_frame_text(frame, row, col, buffer);
    lin_span rest = lin_trim(lin_span_of(text ? text : ""));
    size_t length = 0;
    for (; !lin_span_is_empty(rest) && length + 1 < sizeof plain; rest.begin++) {
        char letter = *rest.begin;
        if (letter != '"')
            plain[length++] = (char)(letter >= 'A' && letter <= 'Z' ? letter | ' ' : letter);
    }
    plain[length] = '\0';
    return family_of(kind_of(plain, UNKNOWN));
}

static bool fits(kind cell, kind column)
{
    return cell == column || (cell == BOOLEAN && (column == INT64 || column == FP64));
}

lin_status lin_frame_drop_misfits(lin_frame *frame, const lin_frame *schema, lin_error *err)
{
    LIN_TRY(lin_frame_check_row(frame, schema, "the schema", err));
    for (int64_t j = 0; j < frame->cols; j++) {
        kind wanted;
        bool gaps;
        LIN_TRY(kind_in_schema(schema, j, &wanted, &gaps, err));
        for (int64_t i = 0; wanted != STRING && i < frame->rows; i++)
            if (!fits(family_at(frame, i, j), family_of(wanted)))
                LIN_TRY(lin_frame_set(frame, i, j, NULL, err));
    }
    return LIN_OK;
}

static bool is_at_home(kind cell, kind column)
{
    return cell == UNKNOWN || fits(cell, column) || (cell == INT64 && column == FP64) ||
           (cell > STRING && column == STRING);
}

static lin_status swap_cells(lin_frame *frame, int64_t row, int64_t first, int64_t second,
                             lin_error *err)
{
    char buffer[LIN_NUMBER_TEXT_SIZE];
    char *moved = strdup(lin_frame_text(frame, row, first, buffer));
    if (!moved) return lin_fail_memory(err);
    lin_status status =
        lin_frame_set_text(frame, row, first, lin_frame_text(frame, row, second, buffer), err);
    if (status == LIN_OK) status = lin_frame_set_text(frame, row, second, moved, err);
    free(moved);
    return status;
}

static lin_status swap_in_row(lin_frame *frame, int64_t row, const kind *wanted, lin_error *err)
{
    for (int64_t j = 0; j < frame->cols; j++) {
        kind cell = family_at(frame, row, j);
        if (is_at_home(cell, wanted[j])) continue;
        for (int64_t k = 0; k < frame->cols; k++) {
            if (!is_at_home(cell, wanted[k])) continue;
            kind other = family_at(frame, row, k);
            if (!is_at_home(other, wanted[j]) || (other != UNKNOWN && is_at_home(other, wanted[k])))
                continue;
            LIN_TRY(swap_cells(frame, row, j, k, err));
            break;
        }
    }
    return LIN_OK;
}

lin_status lin_frame_swap_misfits(lin_frame *frame, const lin_frame *schema, lin_error *err)
{
    LIN_TRY(lin_frame_check_row(frame, schema, "the schema", err));
    kind *wanted = calloc((size_t)frame->cols + 1, sizeof *wanted);
    lin_status status = wanted ? LIN_OK : lin_fail_memory(err);
    for (int64_t j = 0; status == LIN_OK && j < frame->cols; j++) {
        bool gaps;
        status = kind_in_schema(schema, j, &wanted[j], &gaps, err);
        wanted[j] = family_of(wanted[j]);
    }
    for (int64_t i = 0; status == LIN_OK && i < frame->rows; i++)
        status = swap_in_row(frame, i, wanted, err);
    free(wanted);
    return status;
}
