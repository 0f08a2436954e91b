/* java_functions.c: the methods of Java's library, and of SystemDS's, that a lambda may call. */
#include "transform/java.h"
#include "transform/java_text.h"
#include "transform/recipe.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static lin_span text_of(const java_call *c, int argument)
{
    return lin_span_of(c->given[argument].text);
}

static lin_status give_integer(java_call *c, int64_t integer)
{
    c->result.integer = integer;
    return LIN_OK;
}

static lin_status give_real(java_call *c, double real)
{
    c->result.real = real;
    return LIN_OK;
}

static lin_status give_span(java_call *c, lin_span text)
{
    return java_string(c->lambda, text, &c->result.text);
}

static lin_status give_text(java_call *c, lin_text *text, lin_status status)
{
    return java_take_text(c->lambda, text, status, &c->result.text);
}

static lin_status give_array(java_call *c, const lin_span *pieces, size_t count)
{
    const char **items = java_allocate(c->lambda, count * sizeof *items);
    if (!items) return LIN_ERR_MEMORY;
    for (size_t i = 0; i < count; i++)
        LIN_TRY(java_string(c->lambda, pieces[i], &items[i]));
    c->result = (java_value){.items = items, .count = (int64_t)count};
    return LIN_OK;
}

/* ---- Looking at strings -------------------------------------------------------------------- */

static lin_status length(java_call *c)
{
    return give_integer(c, lin_java_length(text_of(c, 0)));
}

static lin_status array_length(java_call *c)
{
    return give_integer(c, c->given[0].count);
}

static lin_status is_empty(java_call *c)
{
    return give_integer(c, !*c->given[0].text);
}

static lin_status hash_code(java_call *c)
{
    return give_integer(c, lin_java_hash(text_of(c, 0)));
}

static lin_status equals(java_call *c)
{
    return give_integer(c, strcmp(c->given[0].text, c->given[1].text) == 0);
}

static lin_status equals_in_any_case(java_call *c)
{
    lin_text both[2] = {0};
    lin_status status = LIN_OK;
    for (int i = 0; status == LIN_OK && i < 2; i++)
        status = lin_change_case(c->given[i].text, true, &both[i], c->lambda->err);
    c->result.integer = strcmp(lin_text_string(&both[0]), lin_text_string(&both[1])) == 0;
    lin_text_free(&both[0]);
    lin_text_free(&both[1]);
    return status;
}

static lin_status compare_to(java_call *c)
{
    lin_span a = text_of(c, 0), b = text_of(c, 1);
    while (!lin_span_is_empty(a) && !lin_span_is_empty(b)) {
        int64_t difference = (int64_t)lin_next_character(&a) - lin_next_character(&b);
        if (difference != 0) return give_integer(c, difference);
    }
    return give_integer(c, lin_java_length(a) - lin_java_length(b));
}

static lin_status contains(java_call *c)
{
    return give_integer(c, strstr(c->given[0].text, c->given[1].text) != NULL);
}

static lin_status starts_with(java_call *c)
{
    return give_integer(c, lin_span_starts_with(text_of(c, 0), c->given[1].text));
}

static lin_status ends_with(java_call *c)
{
    lin_span whole = text_of(c, 0);
    size_t size = strlen(c->given[1].text);
    return give_integer(c, size <= lin_span_length(whole) &&
                               strcmp(whole.end - size, c->given[1].text) == 0);
}

static lin_status give_index(java_call *c, const char *found)
{
    return give_integer(c, found ? lin_java_length((lin_span){c->given[0].text, found}) : -1);
}

static lin_status index_of(java_call *c)
{
    return give_index(c, strstr(c->given[0].text, c->given[1].text));
}

static lin_status last_index_of(java_call *c)
{
    const char *last = NULL;
    for (const char *at = c->given[0].text; (at = strstr(at, c->given[1].text)); at++) {
        last = at;
        if (!*at) break;
    }
    return give_index(c, last);
}

/* ---- Making strings ------------------------------------------------------------------------ */

static lin_status find_part(const java_call *c, int64_t begin, int64_t end, lin_span *out)
{
    lin_span whole = text_of(c, 0);
    if (begin < 0 || begin > end || end > lin_java_length(whole))
        return lin_fail(c->lambda->err, LIN_ERR_ARGUMENT,
                        "\"%.40s\" has no characters from index %" PRId64 " up to %" PRId64,
                        whole.begin, begin, end);
    *out = (lin_span){lin_java_unit_at(whole, begin), lin_java_unit_at(whole, end)};
    return LIN_OK;
}

static lin_status char_at(java_call *c)
{
    lin_span part;
    LIN_TRY(find_part(c, c->given[1].integer, c->given[1].integer + 1, &part));
    if (lin_java_length(part) == 1) return give_integer(c, lin_next_character(&part));
    return lin_fail(c->lambda->err, LIN_ERR_UNSUPPORTED,
                    "charAt would give half a character of \"%.40s\"", c->given[0].text);
}

static lin_status substring(java_call *c)
{
    bool has_end = strlen(c->node->function->parameters) == 3;
    lin_span part;
    LIN_TRY(find_part(c, c->given[1].integer,
                      has_end ? c->given[2].integer : lin_java_length(text_of(c, 0)), &part));
    return give_span(c, part);
}

static lin_status trim(java_call *c)
{
    return give_span(c, lin_trim(text_of(c, 0)));
}

static lin_status to_lower(java_call *c)
{
    lin_text text = {0};
    return give_text(c, &text, lin_change_case(c->given[0].text, false, &text, c->lambda->err));
}

static lin_status to_upper(java_call *c)
{
    lin_text text = {0};
    return give_text(c, &text, lin_change_case(c->given[0].text, true, &text, c->lambda->err));
}

static lin_status concat(java_call *c)
{
    lin_text text = {0};
    lin_text_printf(&text, "%s%s", c->given[0].text, c->given[1].text);
    return give_text(c, &text, LIN_OK);
}

static lin_status join(java_call *c)
{
    lin_text text = {0};
    for (int64_t i = 0; i < c->given[1].count; i++) {
        const char *item = c->given[1].items[i];
        lin_text_printf(&text, "%s%s", i > 0 ? c->given[0].text : "", item ? item : "null");
    }
    return give_text(c, &text, LIN_OK);
}

/* An empty pattern matches around every character. */
static lin_status replace(java_call *c)
{
    const char *pattern = c->given[1].text;
    lin_text text = {0};
    for (lin_span rest = text_of(c, 0);;) {
        bool found = lin_span_starts_with(rest, pattern);
        if (found) lin_text_add(&text, c->given[2].text);
        if (found && *pattern)
            rest.begin += strlen(pattern);
        else if (!lin_span_is_empty(rest))
            lin_text_add_character(&text, lin_next_character(&rest));
        else
            return give_text(c, &text, LIN_OK);
    }
}

/* ---- Regular expressions ------------------------------------------------------------------- */

static lin_status compile(java_call *c, const char *source)
{
    lin_pattern **pattern = &c->node->pattern;
    if (*pattern && strcmp(lin_pattern_source(*pattern), source) == 0) return LIN_OK;
    lin_pattern_free(*pattern);
    return lin_pattern_new(source, pattern, c->lambda->err);
}

static lin_status matches(java_call *c)
{
    bool matched;
    LIN_TRY(compile(c, c->given[1].text));
    LIN_TRY(lin_pattern_matches(c->node->pattern, c->given[0].text, &matched, c->lambda->err));
    return give_integer(c, matched);
}

static lin_status replace_matches(java_call *c, bool all)
{
    LIN_TRY(compile(c, c->given[1].text));
    lin_text text = {0};
    return give_text(c, &text,
                     lin_pattern_replace(c->node->pattern, c->given[0].text, c->given[2].text, all,
                                         &text, c->lambda->err));
}

static lin_status replace_all(java_call *c)
{
    return replace_matches(c, true);
}

static lin_status replace_first(java_call *c)
{
    return replace_matches(c, false);
}

static lin_status split_at(java_call *c, const char *text, const char *gaps)
{
    LIN_TRY(compile(c, gaps));
    lin_spans pieces = {0};
    lin_status status = lin_pattern_split(c->node->pattern, text, &pieces, c->lambda->err);
    if (status == LIN_OK) status = give_array(c, pieces.items, pieces.count);
    free(pieces.items);
    return status;
}

static lin_status split(java_call *c)
{
    return split_at(c, c->given[0].text, c->given[1].text);
}

/* ---- Numbers ------------------------------------------------------------------------------- */

static lin_status parse_number(java_call *c)
{
    java_type type = c->node->type;
    lin_span text = java_is_real(type) ? lin_trim(text_of(c, 0)) : text_of(c, 0);
    int64_t *integer = &c->result.integer;
    if (java_is_real(type) ? lin_parse_double(text.begin, text.end, &c->result.real)
                           : lin_parse_integer(text.begin, text.end, integer) &&
                                 (type == JAVA_LONG || *integer == (int32_t)*integer))
        return LIN_OK;
    return lin_fail(c->lambda->err, LIN_ERR_ARGUMENT, "%s cannot read \"%.40s\"",
                    c->node->function->name, c->given[0].text);
}

static lin_status parse_boolean(java_call *c)
{
    return give_integer(c, lin_span_spells(text_of(c, 0), "true"));
}

static lin_status magnitude(java_call *c)
{
    int64_t number = c->given[0].integer;
    return give_integer(c, number < 0 ? (int64_t)(0 - (uint64_t)number) : number);
}

static lin_status pick(java_call *c, bool larger)
{
    java_value a = c->given[0], b = c->given[1];
    bool second = java_is_real(c->node->type)
                      ? isnan(b.real) || (larger ? b.real > a.real : b.real < a.real)
                      : (b.integer > a.integer) == larger;
    c->result = second ? b : a;
    return LIN_OK;
}

static lin_status least(java_call *c)
{
    return pick(c, false);
}

static lin_status most(java_call *c)
{
    return pick(c, true);
}

static lin_status power(java_call *c)
{
    return give_real(c, pow(c->given[0].real, c->given[1].real));
}

static lin_status nearest(java_call *c)
{
    double below = floor(c->given[0].real);
    return give_integer(c, java_truncate(below + (c->given[0].real - below >= 0.5), c->node->type));
}

/* ---- SystemDS's UtilFunctions -------------------------------------------------------------- */

static lin_status split_entry(java_call *c)
{
    lin_span whole = text_of(c, 0);
    const char *dot = NULL;
    for (const char *at = whole.begin; (at = strstr(at, LIN_ENTRY_DOT)); at++)
        dot = at;
    if (!dot)
        return lin_fail(c->lambda->err, LIN_ERR_ARGUMENT, "\"%.40s\" is not a token and its code",
                        whole.begin);
    const lin_span halves[] = {{whole.begin, dot}, {dot + strlen(LIN_ENTRY_DOT), whole.end}};
    return give_array(c, halves, LIN_COUNT(halves));
}

/* Counts from 1, and gives 0 outside the string. */
static lin_status code_at(java_call *c)
{
    lin_span rest = text_of(c, 0);
    rest.begin = lin_java_unit_at(rest, c->given[1].integer - 1);
    bool inside = c->given[1].integer >= 1 && !lin_span_is_empty(rest);
    return give_integer(c, inside ? lin_next_character(&rest) : 0);
}

/* How many different characters of `text` are also in `other`. */
static int64_t count_shared(lin_span text, lin_span other)
{
    int64_t count = 0;
    for (lin_span rest = text; !lin_span_is_empty(rest);) {
        const char *character = rest.begin;
        lin_next_character(&rest);
        size_t size = (size_t)(rest.begin - character);
        count += !memmem(rest.begin, lin_span_length(rest), character, size) &&
                 memmem(other.begin, lin_span_length(other), character, size);
    }
    return count;
}

/* Of the sets of characters. Two empty strings are alike. */
static lin_status jaccard(java_call *c)
{
    lin_span a = text_of(c, 0), b = text_of(c, 1);
    int64_t both = count_shared(a, b), either = count_shared(a, a) + count_shared(b, b) - both;
    return give_real(c, either == 0 ? 1 : 1 / (double)either * (double)both);
}

/* The edit distance in words, over the larger number of words. */
static lin_status word_error_rate(java_call *c)
{
    LIN_TRY(split_at(c, c->given[0].text, " "));
    java_value a = c->result;
    LIN_TRY(split_at(c, c->given[1].text, " "));
    java_value b = c->result;
    double longer = (double)LIN_MAX(a.count, b.count);
    if (a.count == 0 || b.count == 0) return give_real(c, longer);

    int64_t *costs = java_allocate(c->lambda, ((size_t)b.count + 1) * sizeof *costs);
    if (!costs) return LIN_ERR_MEMORY;
    for (int64_t j = 0; j <= b.count; j++)
        costs[j] = j;
    for (int64_t i = 0; i < a.count; i++) {
        int64_t diagonal = costs[0]++;
        for (int64_t j = 0; j < b.count; j++) {
            int64_t replacing = diagonal + (strcmp(a.items[i], b.items[j]) != 0);
            diagonal = costs[j + 1];
            costs[j + 1] = LIN_MIN(replacing, LIN_MIN(diagonal, costs[j]) + 1);
        }
    }
    return give_real(c, (double)costs[b.count] / longer);
}

const java_function java_functions[] = {
    {".length", "S", JAVA_INT, .run = length},
    {".length", "A", JAVA_INT, .run = array_length},
    {".isEmpty", "S", JAVA_BOOLEAN, .run = is_empty},
    {".hashCode", "S", JAVA_INT, .run = hash_code},
    {".equals", "SS", JAVA_BOOLEAN, .run = equals},
    {".equalsIgnoreCase", "SS", JAVA_BOOLEAN, .run = equals_in_any_case},
    {".compareTo", "SS", JAVA_INT, .run = compare_to},
    {".contains", "SS", JAVA_BOOLEAN, .run = contains},
    {".startsWith", "SS", JAVA_BOOLEAN, .run = starts_with},
    {".endsWith", "SS", JAVA_BOOLEAN, .run = ends_with},
    {".indexOf", "SL", JAVA_INT, .run = index_of},
    {".lastIndexOf", "SL", JAVA_INT, .run = last_index_of},
    {".charAt", "SI", JAVA_CHAR, .run = char_at},
    {".substring", "SI", JAVA_STRING, .run = substring},
    {".substring", "SII", JAVA_STRING, .run = substring},
    {".trim", "S", JAVA_STRING, .run = trim},
    {".toLowerCase", "S", JAVA_STRING, .run = to_lower},
    {".toUpperCase", "S", JAVA_STRING, .run = to_upper},
    {".toString", "T", JAVA_STRING, .run = NULL},
    {".concat", "SS", JAVA_STRING, .run = concat},
    {".replace", "SLL", JAVA_STRING, .run = replace},
    {".replaceAll", "SSS", JAVA_STRING, .run = replace_all},
    {".replaceFirst", "SSS", JAVA_STRING, .run = replace_first},
    {".matches", "SS", JAVA_BOOLEAN, .run = matches},
    {".split", "SS", JAVA_ARRAY, .run = split},
    {"String.join", "SA", JAVA_STRING, .run = join},
    {"String.valueOf", "T", JAVA_STRING, .run = NULL},
    {"Integer.parseInt", "S", JAVA_INT, .run = parse_number},
    {"Integer.valueOf", "S", JAVA_INT, .run = parse_number},
    {"Long.parseLong", "S", JAVA_LONG, .run = parse_number},
    {"Long.valueOf", "S", JAVA_LONG, .run = parse_number},
    {"Float.parseFloat", "S", JAVA_FLOAT, .run = parse_number},
    {"Double.parseDouble", "S", JAVA_DOUBLE, .run = parse_number},
    {"Double.valueOf", "S", JAVA_DOUBLE, .run = parse_number},
    {"Boolean.parseBoolean", "S", JAVA_BOOLEAN, .run = parse_boolean},
    {"Math.abs", "I", JAVA_INT, .run = magnitude},
    {"Math.abs", "J", JAVA_LONG, .run = magnitude},
    {"Math.abs", "F", JAVA_FLOAT, .real = fabs},
    {"Math.abs", "D", JAVA_DOUBLE, .real = fabs},
    {"Math.min", "II", JAVA_INT, .run = least},
    {"Math.min", "JJ", JAVA_LONG, .run = least},
    {"Math.min", "FF", JAVA_FLOAT, .run = least},
    {"Math.min", "DD", JAVA_DOUBLE, .run = least},
    {"Math.max", "II", JAVA_INT, .run = most},
    {"Math.max", "JJ", JAVA_LONG, .run = most},
    {"Math.max", "FF", JAVA_FLOAT, .run = most},
    {"Math.max", "DD", JAVA_DOUBLE, .run = most},
    {"Math.round", "F", JAVA_INT, .run = nearest},
    {"Math.round", "D", JAVA_LONG, .run = nearest},
    {"Math.pow", "DD", JAVA_DOUBLE, .run = power},
    {"Math.floor", "D", JAVA_DOUBLE, .real = floor},
    {"Math.ceil", "D", JAVA_DOUBLE, .real = ceil},
    {"Math.sqrt", "D", JAVA_DOUBLE, .real = sqrt},
    {"Math.exp", "D", JAVA_DOUBLE, .real = exp},
    {"Math.log", "D", JAVA_DOUBLE, .real = log},
    {"Math.log10", "D", JAVA_DOUBLE, .real = log10},
    {"Math.sin", "D", JAVA_DOUBLE, .real = sin},
    {"Math.cos", "D", JAVA_DOUBLE, .real = cos},
    {"Math.tan", "D", JAVA_DOUBLE, .real = tan},
    {"UtilFunctions.splitRecodeEntry", "S", JAVA_ARRAY, .run = split_entry},
    {"UtilFunctions.getAsciiAtIdx", "SI", JAVA_INT, .run = code_at},
    {"UtilFunctions.jaccardSim", "SS", JAVA_DOUBLE, .run = jaccard},
    {"UtilFunctions.getWordErrorRate", "SS", JAVA_DOUBLE, .run = word_error_rate},
    {0},
};
