/* checkpoint.c: format 1, in little-endian words of 32 bits. A wider number has its low word first.
 *
 *   "LINEALCK", format, the key of the parameters (4), the key of the data (4), trees (2)
 *   for each tree: nodes, words of sets, the nodes, the sets
 *     a node: left, feature, bin, set, missing_left, value, gain (2), cover (2)
 *   the hash of all the above (4) */
#include "trees/checkpoint.h"

#include "base/clock.h"
#include "io/whole_file.h"
#include "trees/portable_math.h"

#include <endian.h>
#include <errno.h>
#include <unistd.h>

enum { FORMAT = 1, NODE_WORDS = 10, WORD = sizeof(uint32_t), TIMES_THE_SAVING = 50 };

static const char magic[8] = {'L', 'I', 'N', 'E', 'A', 'L', 'C', 'K'};

/* ---- Saving -------------------------------------------------------------------------------- */

static void put(lin_text *file, uint32_t word)
{
    word = htole32(word);
    lin_text_append(file, (const char *)&word, sizeof word);
}

static void put_wide(lin_text *file, uint64_t number)
{
    put(file, (uint32_t)number);
    put(file, (uint32_t)(number >> 32));
}

static void put_key(lin_text *file, lin_key key)
{
    put_wide(file, key.low);
    put_wide(file, key.high);
}

static void put_tree(lin_text *file, const lin_bin_tree *tree)
{
    put(file, (uint32_t)tree->node_count);
    put(file, (uint32_t)tree->set_word_count);
    for (size_t i = 0; i < tree->node_count; i++) {
        const lin_bin_node *node = &tree->nodes[i];
        put(file, (uint32_t)node->left);
        put(file, (uint32_t)node->feature);
        put(file, (uint32_t)node->bin);
        put(file, (uint32_t)node->set);
        put(file, node->missing_left);
        put(file, lin_bits_of_f32(node->value));
        put_wide(file, lin_bits_of_f64(tree->facts[i].gain));
        put_wide(file, lin_bits_of_f64(tree->facts[i].cover));
    }
    for (size_t i = 0; i < tree->set_word_count; i++)
        put(file, tree->sets[i]);
}

lin_status lin_checkpoint_save(lin_checkpoint *checkpoint, const lin_forest *forest, lin_error *err)
{
    size_t count = lin_forest_whole_trees(forest);
    if (!checkpoint->path || count <= checkpoint->saved || lin_own_rank(checkpoint->ranks) > 0)
        return LIN_OK;
    double started = lin_clock_seconds();
    lin_text file = {0};
    lin_text_append(&file, magic, sizeof magic);
    put(&file, FORMAT);
    put_key(&file, forest->params_key);
    put_key(&file, forest->data_key);
    put_wide(&file, count);
    for (size_t i = 0; i < count; i++)
        put_tree(&file, lin_forest_tree(forest, i));
    put_key(&file, lin_hash(lin_text_string(&file), file.length));

    lin_status status = lin_text_status(&file, err);
    if (status == LIN_OK)
        status = lin_write_whole_file(checkpoint->path, file.data, file.length, err);
    lin_text_free(&file);
    if (status != LIN_OK) return status;
    double now = lin_clock_seconds();
    checkpoint->saved = count;
    checkpoint->due = now + TIMES_THE_SAVING * (now - started);
    return LIN_OK;
}

lin_status lin_checkpoint_save_if_due(lin_checkpoint *checkpoint, const lin_forest *forest,
                                      lin_error *err)
{
    if (!checkpoint->path || lin_clock_seconds() < checkpoint->due) return LIN_OK;
    return lin_checkpoint_save(checkpoint, forest, err);
}

/* ---- Loading ------------------------------------------------------------------------------- */

typedef struct reader {
    const char *path, *at, *end;
} reader;

static size_t words_left(const reader *file)
{
    return (size_t)(file->end - file->at) / WORD;
}

/* 0 past the end. */
static uint32_t take(reader *file)
{
    uint32_t word = 0;
    if (words_left(file) == 0) return 0;
    memcpy(&word, file->at, sizeof word);
    file->at += sizeof word;
    return le32toh(word);
}

static uint64_t take_wide(reader *file)
{
    uint64_t low = take(file);
    return (uint64_t)take(file) << 32 | low;
}

static lin_key take_key(reader *file)
{
    uint64_t low = take_wide(file);
    return (lin_key){low, take_wide(file)};
}

static lin_status refuse(const reader *file, const char *why, lin_error *err)
{
    return lin_fail(err, LIN_ERR_FORMAT,
                    "cannot resume from %s: %s\n"
                    "It is left as it is. Remove it, or name another checkpoint, to start afresh.",
                    file->path, why);
}

static lin_status take_tree(reader *file, const lin_cuts *cuts, lin_value **out, lin_error *err)
{
    size_t nodes = take(file), set_words = take(file);
    if (nodes * NODE_WORDS + set_words > words_left(file))
        return refuse(file, "it is damaged", err);
    LIN_TRY(lin_bin_tree_blank(nodes, set_words, out, err));
    lin_bin_tree *tree = (*out)->opaque.object;
    for (size_t i = 0; i < nodes; i++) {
        lin_bin_node *node = &tree->nodes[i];
        node->left = (int32_t)take(file);
        node->feature = (int32_t)take(file);
        node->bin = (int32_t)take(file);
        node->set = (int32_t)take(file);
        node->missing_left = take(file);
        node->value = lin_f32_of_bits(take(file));
        tree->facts[i].gain = lin_f64_of_bits(take_wide(file));
        tree->facts[i].cover = lin_f64_of_bits(take_wide(file));
    }
    for (size_t i = 0; i < set_words; i++)
        tree->sets[i] = take(file);
    return lin_bin_tree_fits(tree, cuts) ? LIN_OK : refuse(file, "it is damaged", err);
}

/* Leaves the reader at the count of trees, and ends it before the hash. */
static lin_status check_identity(reader *file, const lin_forest *forest, lin_error *err)
{
    const char *start = file->at;
    if (words_left(file) < sizeof magic / WORD || memcmp(start, magic, sizeof magic) != 0)
        return refuse(file, "it is not a checkpoint", err);
    file->at += sizeof magic;
    if (take(file) > FORMAT) return refuse(file, "a later version of Lineal wrote it", err);
    if (words_left(file) < sizeof(lin_key) / WORD) return refuse(file, "it is damaged", err);

    reader trailer = {.at = file->end - sizeof(lin_key), .end = file->end};
    file->end = trailer.at;
    if (!lin_key_equal(take_key(&trailer), lin_hash(start, (size_t)(file->end - start))))
        return refuse(file, "it is damaged", err);
    if (!lin_key_equal(take_key(file), forest->params_key))
        return refuse(file, "it is of a training with other parameters", err);
    if (!lin_key_equal(take_key(file), forest->data_key))
        return refuse(file, "it is of a training on other data", err);
    return LIN_OK;
}

static lin_status take_forest(reader *file, const lin_cuts *cuts, lin_forest *forest, size_t *count,
                              lin_error *err)
{
    LIN_TRY(check_identity(file, forest, err));
    *count = take_wide(file);
    if (*count % (size_t)forest->outputs != 0) return refuse(file, "it is damaged", err);
    for (size_t i = 0; i < *count; i++) {
        lin_value *tree = NULL;
        lin_status status = take_tree(file, cuts, &tree, err);
        if (status == LIN_OK && i == forest->trees.count)
            status = lin_forest_add(forest, lin_value_retain(tree), err);
        lin_value_release(tree);
        if (status != LIN_OK) return status;
    }
    return LIN_OK;
}

lin_status lin_checkpoint_load(lin_checkpoint *checkpoint, const lin_cuts *cuts, lin_forest *forest,
                               lin_error *err)
{
    if (!checkpoint->path) return LIN_OK;
    bool reads = lin_own_rank(checkpoint->ranks) == 0 &&
                 (access(checkpoint->path, F_OK) == 0 || errno != ENOENT);
    lin_text own = {0};
    lin_gathered bytes = {0};
    lin_status status = reads ? lin_read_whole_file(checkpoint->path, &own, err) : LIN_OK;
    if (status == LIN_OK)
        status = lin_ranks_gather(checkpoint->ranks, own.data, own.length, &bytes, err);
    lin_text_free(&own);
    if (status == LIN_OK && bytes.starts[1] > 0) {
        reader file = {checkpoint->path, bytes.data, bytes.data + bytes.starts[1]};
        status = take_forest(&file, cuts, forest, &checkpoint->saved, err);
    }
    lin_gathered_free(&bytes);
    return status;
}
