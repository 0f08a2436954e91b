/* metadata_folder.c: metadata from a folder with column.names, Recode/, Bin/ and Impute/. */
#include "io/fields.h"
#include "io/paths.h"
#include "io/whole_file.h"
#include "transform/transform.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct folder {
    const char *name;
    lin_path path; /* of the file last loaded */
    lin_text content, entry;
    lin_frame *header;  /* without rows */
    lin_names *entries; /* by column */
    lin_frame *metadata;
    lin_error *err;
} folder;

static lin_status load(folder *f, lin_span *content)
{
    lin_text_free(&f->content);
    LIN_TRY(lin_read_whole_file(f->path.text, &f->content, f->err));
    *content = lin_trim(lin_span_of(lin_text_string(&f->content)));
    return LIN_OK;
}

static lin_status aim(folder *f, const char *part, int64_t col, const char *ending)
{
    return lin_path_format(&f->path, f->err, "%s/%s/%s.%s", f->name, part, f->header->names[col],
                           ending);
}

static lin_status split(const folder *f, lin_span line, int count, lin_span *out)
{
    lin_fields fields = lin_fields_of(line, lin_span_of(","));
    for (int i = 0; i < count; i++)
        if (!lin_next_field(&fields, &out[i]))
            return lin_fail(f->err, LIN_ERR_FORMAT, "%s: %s should have %d fields", f->path.text,
                            lin_quote(line).text, count);
    return LIN_OK;
}

/* Into f->entry. */
static lin_status join(folder *f, lin_span first, const char *between, lin_span second)
{
    f->entry.length = 0;
    lin_text_printf(&f->entry, "%.*s%s%.*s", (int)lin_span_length(first), first.begin, between,
                    (int)lin_span_length(second), second.begin);
    return lin_text_status(&f->entry, f->err);
}

static lin_status add_entry(folder *f, int64_t col, lin_span first, lin_span second)
{
    LIN_TRY(join(f, first, LIN_ENTRY_DOT, second));
    int32_t row;
    return lin_names_code(&f->entries[col], f->entry.data, f->entry.length, &row, f->err);
}

/* Lines of a token, its code and its count. */
static lin_status read_tokens(folder *f, int64_t col)
{
    lin_span rest, line, fields[2];
    LIN_TRY(aim(f, "Recode", col, "map"));
    LIN_TRY(load(f, &rest));
    while (lin_next_line(&rest, &line)) {
        LIN_TRY(split(f, line, LIN_COUNT(fields), fields));
        LIN_TRY(add_entry(f, col, fields[0], fields[1]));
    }
    return LIN_OK;
}

static lin_status read_bins(folder *f, int64_t col)
{
    enum { ID, LEAST, MOST, WIDTH, COUNT, FIELDS };
    lin_span line, fields[FIELDS];
    LIN_TRY(aim(f, "Bin", col, "bin"));
    LIN_TRY(load(f, &line));
    LIN_TRY(split(f, line, FIELDS, fields));
    double least, width;
    int64_t count;
    if (!lin_parse_cell(fields[LEAST], &least) || !lin_parse_cell(fields[WIDTH], &width) ||
        !lin_parse_whole(fields[COUNT], &count))
        return lin_fail(f->err, LIN_ERR_FORMAT,
                        "%s: %s is not an id, two ends, a width and a count", f->path.text,
                        lin_quote(line).text);
    for (int64_t i = 0; i < count; i++) {
        char low[LIN_NUMBER_TEXT_SIZE], high[LIN_NUMBER_TEXT_SIZE];
        lin_format_double(least + (double)i * width, low);
        lin_format_double(least + (double)(i + 1) * width, high);
        LIN_TRY(add_entry(f, col, lin_span_of(low), lin_span_of(high)));
    }
    return LIN_OK;
}

static lin_status read_imputed(folder *f, int64_t col)
{
    lin_span line, fields[2];
    LIN_TRY(aim(f, "Impute", col, "impute"));
    if (access(f->path.text, F_OK) != 0) return LIN_OK;
    LIN_TRY(load(f, &line));
    LIN_TRY(split(f, line, LIN_COUNT(fields), fields));
    LIN_TRY(join(f, fields[1], "", lin_span_of("")));
    return lin_frame_set_imputed(f->metadata, col, f->entry.data, f->err);
}

static lin_status read_names(folder *f, const char *separator)
{
    lin_span line, name;
    LIN_TRY(lin_path_format(&f->path, f->err, "%s/column.names", f->name));
    LIN_TRY(load(f, &line));
    lin_fields names = lin_fields_of(line, lin_span_of(*separator ? separator : ","));
    LIN_TRY(lin_frame_new(0, lin_count_fields(line, names.separator), NULL, &f->header, f->err));
    for (int64_t j = 0; lin_next_field(&names, &name); j++) {
        LIN_TRY(join(f, name, "", lin_span_of("")));
        LIN_TRY(lin_frame_set_name(f->header, j, f->entry.data, f->err));
    }
    f->entries = calloc((size_t)f->header->cols, sizeof *f->entries);
    return f->entries ? LIN_OK : lin_fail_memory(f->err);
}

static lin_status read_columns(folder *f, const lin_frame_recipe *recipe)
{
    int64_t rows = 0, cols = f->header->cols;
    for (int64_t j = 0; j < cols; j++) {
        if (recipe->columns[j].coding == LIN_CODING_RECODE) LIN_TRY(read_tokens(f, j));
        if (recipe->columns[j].coding == LIN_CODING_BIN) LIN_TRY(read_bins(f, j));
        rows = LIN_MAX(rows, (int64_t)f->entries[j].list.count);
    }
    LIN_TRY(lin_frame_new(rows, cols, NULL, &f->metadata, f->err));
    for (int64_t j = 0; j < cols; j++) {
        int64_t count = f->metadata->columns[j]->distinct = (int64_t)f->entries[j].list.count;
        for (int64_t i = 0; i < count; i++)
            LIN_TRY(lin_frame_set_text(f->metadata, i, j, f->entries[j].list.items[i], f->err));
        LIN_TRY(lin_frame_set_name(f->metadata, j, f->header->names[j], f->err));
        LIN_TRY(read_imputed(f, j));
    }
    return LIN_OK;
}

lin_status lin_transform_read_metadata(const char *spec, const char *path, const char *separator,
                                       lin_frame **metadata, lin_error *err)
{
    folder f = {.name = path, .err = err};
    lin_frame_recipe recipe = {0};
    lin_status status = read_names(&f, separator);
    if (status == LIN_OK) status = lin_frame_recipe_parse(spec, f.header, &recipe, err);
    if (status == LIN_OK) status = read_columns(&f, &recipe);
    for (int64_t j = 0; f.entries && j < f.header->cols; j++)
        lin_names_free(&f.entries[j]);
    free(f.entries);
    lin_frame_recipe_free(&recipe);
    lin_frame_release(f.header);
    lin_text_free(&f.content);
    lin_text_free(&f.entry);
    return lin_frame_deliver(f.metadata, status, metadata);
}
