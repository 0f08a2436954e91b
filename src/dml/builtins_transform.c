/* builtins_transform.c: between frames and matrices of features. */
#include "dml/builtins.h"
#include "engine/storage.h"
#include "transform/tokenize.h"
#include "transform/transform.h"

enum { TARGET, SPEC, META, EMBEDDING };

static const char *spec_of(const dml_invocation *in)
{
    return in->given[SPEC]->string->text;
}

static lin_builder builder_of(dml_machine *m)
{
    return lin_engine_builder(lin_run_engine(m->run), m->where);
}

/* Takes the matrix over. Its content is its key, so what follows it is reused. */
static lin_status push_matrix(dml_machine *m, lin_value *matrix)
{
    lin_node *node = NULL;
    lin_status status = lin_run_matrix(m->run, matrix, m->where, &node, m->err);
    if (status == LIN_OK) dml_push(m, dml_matrix(node));
    lin_value_release(matrix);
    return status;
}

/* ---- Encoding ------------------------------------------------------------------------------ */

static lin_status push_features(dml_machine *m, const dml_invocation *in, const lin_frame *metadata,
                                const lin_tile *embedding)
{
    const lin_frame *data = in->given[TARGET]->frame;
    lin_builder builder = builder_of(m);
    lin_coder coder;
    lin_value *features = NULL;
    lin_status status = lin_coder_init(&coder, spec_of(in), data, metadata, embedding, m->err);
    if (status == LIN_OK) status = lin_coder_encode(&coder, data, &builder, &features, m->err);
    lin_coder_free(&coder);
    return status == LIN_OK ? push_matrix(m, features) : status;
}

static const dml_signature encode_signature = {
    .parameters = {DML_NEEDS("target", DML_FRAME), DML_NEEDS("spec", DML_STRING)}, .results = 2};

static lin_status encode(dml_machine *m, const dml_invocation *in)
{
    lin_frame *metadata;
    LIN_TRY(lin_transform_learn(spec_of(in), in->given[TARGET]->frame, &metadata, m->err));
    lin_status status = push_features(m, in, metadata, NULL);
    dml_push(m, dml_frame(metadata));
    return status;
}

static const dml_signature apply_signature = {
    .parameters = {DML_NEEDS("target", DML_FRAME), DML_NEEDS("spec", DML_STRING),
                   DML_TAKES("meta", DML_FRAME), DML_TAKES("embedding", DML_MATRIX)}};

static lin_status apply(dml_machine *m, const dml_invocation *in)
{
    /* Refused only when reached, since SystemDS's dedup.dml has such a call and must compile. */
    if (!in->given[META])
        return lin_fail(m->err, LIN_ERR_ARGUMENT, "transformapply needs a value for meta");
    const dml_value *embedding = in->given[EMBEDDING];
    lin_cells cells = {0};
    if (embedding) LIN_TRY(lin_run_cells(m->run, embedding->node, &cells, m->err));
    lin_status status =
        push_features(m, in, in->given[META]->frame, embedding ? &cells.tile : NULL);
    lin_cells_release(&cells);
    return status;
}

/* ---- Decoding ------------------------------------------------------------------------------ */

static const dml_signature decode_signature = {.parameters = {DML_NEEDS("target", DML_MATRIX),
                                                              DML_NEEDS("spec", DML_STRING),
                                                              DML_NEEDS("meta", DML_FRAME)}};

static lin_status decode(dml_machine *m, const dml_invocation *in)
{
    const lin_frame *metadata = in->given[META]->frame;
    lin_cells cells;
    lin_coder coder;
    lin_frame *frame = NULL;
    LIN_TRY(lin_run_cells(m->run, in->given[TARGET]->node, &cells, m->err));
    lin_status status = lin_coder_init(&coder, spec_of(in), metadata, metadata, NULL, m->err);
    if (status == LIN_OK) status = lin_coder_decode(&coder, metadata, &cells.tile, &frame, m->err);
    if (status == LIN_OK) dml_push(m, dml_frame(frame));
    lin_coder_free(&coder);
    lin_cells_release(&cells);
    return status;
}

/* ---- Where the features lie ---------------------------------------------------------------- */

static void put_map(const void *job, lin_band band, const lin_sink *to)
{
    const lin_coder *coder = job;
    for (int64_t j = band.first; j < band.end; j++) {
        const lin_column_coder *column = &coder->columns[j];
        lin_put(to, j, 0, (double)(j + 1));
        lin_put(to, j, 1, (double)(column->first + 1));
        lin_put(to, j, 2, (double)(column->first + column->width));
    }
}

static void put_mask(const void *job, lin_band band, const lin_sink *to)
{
    const lin_coder *coder = job;
    for (int64_t j = 0; j < coder->cols; j++) {
        const lin_column_coder *column = &coder->columns[j];
        lin_coding coding = column->recipe->coding;
        bool marked =
            column->recipe->dummy || coding == LIN_CODING_RECODE || coding == LIN_CODING_HASH;
        for (int64_t k = 0; k < column->width; k++)
            lin_put(to, band.first, column->first + k, marked);
    }
}

static const dml_signature metadata_and_spec = {
    .parameters = {DML_NEEDS("target", DML_FRAME), DML_NEEDS("spec", DML_STRING)}};

static lin_status push_layout(dml_machine *m, const dml_invocation *in, bool as_mask)
{
    const lin_frame *metadata = in->given[TARGET]->frame;
    lin_builder builder = builder_of(m);
    lin_coder coder;
    lin_value *layout = NULL;
    lin_status status = lin_coder_init(&coder, spec_of(in), metadata, metadata, NULL, m->err);
    lin_recipe mask = {1, coder.width, put_mask, &coder, .storage = LIN_AS_DENSE};
    lin_recipe map = {coder.cols, 3, put_map, &coder, .storage = LIN_AS_DENSE};
    if (status == LIN_OK) status = lin_build(&builder, as_mask ? mask : map, &layout, m->err);
    lin_coder_free(&coder);
    return status == LIN_OK ? push_matrix(m, layout) : status;
}

static lin_status column_map(dml_machine *m, const dml_invocation *in)
{
    return push_layout(m, in, false);
}

static lin_status categorical_mask(dml_machine *m, const dml_invocation *in)
{
    return push_layout(m, in, true);
}

/* ---- Others -------------------------------------------------------------------------------- */

static const dml_signature folder_signature = {.parameters = {DML_NEEDS("spec", DML_STRING),
                                                              DML_NEEDS("meta", DML_STRING),
                                                              DML_TAKES("sep", DML_STRING)}};

static lin_status read_metadata(dml_machine *m, const dml_invocation *in)
{
    lin_frame *metadata;
    LIN_TRY(lin_run_settle(m->run, m->err));
    LIN_TRY(lin_transform_read_metadata(in->given[0]->string->text, in->given[1]->string->text,
                                        dml_string_or(in->given[2], ","), &metadata, m->err));
    dml_push(m, dml_frame(metadata));
    return LIN_OK;
}

static const dml_signature tokenize_signature = {
    .parameters = {DML_NEEDS("target", DML_FRAME), DML_NEEDS("spec", DML_STRING),
                   DML_NEEDS("max_tokens", DML_INTEGER)}};

static lin_status tokenize(dml_machine *m, const dml_invocation *in)
{
    lin_frame *tokens;
    LIN_TRY(lin_tokenize(spec_of(in), in->given[TARGET]->frame, in->given[2]->integer, &tokens,
                         m->err));
    dml_push(m, dml_frame(tokens));
    return LIN_OK;
}

const dml_builtin dml_transform_builtins[] = {
    {"transformencode", &encode_signature, encode,
     .doc = "A frame as a matrix of features by [a spec](transform.md), and the metadata learnt."},
    {"transformapply", &apply_signature, apply,
     .doc = "The same matrix, by metadata in hand. `meta` is needed."},
    {"transformdecode", &decode_signature, decode, .doc = "The frame that features stand for."},
    {"transformcolmap", &metadata_and_spec, column_map,
     .doc = "For each column of metadata: its number, its first feature and its last."},
    {"getCategoricalMask", &metadata_and_spec, categorical_mask,
     .doc = "A row with 1 for each feature that is recoded, hashed or a dummy."},
    {"transformmeta", &folder_signature, read_metadata, .has_effect = true,
     .doc = "The metadata in a folder of SystemML's."},
    {"tokenize", &tokenize_signature, tokenize,
     .doc = "[The tokens](transform.md#tokens) of a column of text."},
    {0},
};
