/* data_key.c: the key of a parsed table, from the bytes of its files and from all that decides how
 * they are read. */
#include "base/descriptor.h"
#include "cli/data.h"
#include "trees/codecs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void pack_schema(lin_packer *packer, const cli_schema *schema)
{
    const int64_t counts[] = {schema->feature_count, schema->features ? schema->feature_count : 0};
    LIN_PACK(packer, counts);
    for (int64_t j = 0; j < counts[1]; j++)
        lin_pack_column(packer, &schema->features[j]);
    lin_pack_column(packer, schema->classes);
    lin_pack_string(packer, schema->unused);
    lin_pack_string(packer, schema->dates);
    lin_pack_string(packer, schema->missing);
}

static bool hash_request(const cli_data *data, lin_key *out)
{
    const cli_command *command = data->command;
    const lin_sheet_options *layout = &command->layout;
    const int choices[] = {layout->separator,  layout->header,           layout->decimal_comma,
                           layout->date_order, (int)layout->skips.count, data->whole};
    lin_packer packer = {0};
    lin_pack_string(&packer, "table");
    LIN_PACK(&packer, choices);
    for (size_t i = 0; i < layout->skips.count; i++)
        lin_pack_string(&packer, layout->skips.starts[i]);
    lin_pack_string(&packer, data->missing);
    lin_pack_string(&packer, command->encoding);
    for (const cli_words *words = command->columns; words < command->columns + CLI_ROLES; words++) {
        LIN_PACK(&packer, words->count);
        for (size_t i = 0; i < words->count; i++)
            lin_pack_string(&packer, words->items[i]);
    }
    if (data->schema) pack_schema(&packer, data->schema);
    bool whole = !packer.description.failed;
    if (whole) *out = lin_hash(packer.description.data, packer.description.length);
    lin_packer_free(&packer);
    return whole;
}

static bool hash_open_file(const cli_data *data, int descriptor, size_t bytes, lin_key *key)
{
    size_t wave_bytes = cli_feed_options(data).window_bytes;
    lin_hasher hasher = {.threads = lin_engine_threads(data->engine)};
    char *wave = malloc(LIN_MIN(bytes, wave_bytes) + 1);
    bool whole = wave != NULL;
    for (size_t done = 0; whole && done < bytes; done += wave_bytes) {
        size_t size = LIN_MIN(bytes - done, wave_bytes);
        whole = lin_read_at(hasher.threads, descriptor, (int64_t)done, wave, size) == 0 &&
                lin_hasher_add(&hasher, wave, size, NULL) == LIN_OK &&
                cli_check_interrupt(NULL) == LIN_OK;
    }
    free(wave);
    lin_key content = lin_hasher_finish(&hasher);
    *key = lin_hash_after(*key, &content, sizeof content);
    return whole;
}

/* A pipe is not even opened, since that would use it up. Files in /proc claim to be empty. */
static bool hash_file(const cli_data *data, const char *path, lin_key *key)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return false;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return false;
    char beyond = 0;
    bool whole = hash_open_file(data, descriptor, (size_t)status.st_size, key) &&
                 pread(descriptor, &beyond, 1, status.st_size) == 0;
    close(descriptor);
    return whole;
}

bool cli_data_key(const cli_data *data, lin_key *out)
{
    lin_part_paths paths = {0};
    lin_error ignored;
    bool known = hash_request(data, out) && lin_list_parts(data->path, &paths, &ignored) == LIN_OK;
    for (size_t i = 0; known && i < paths.count; i++)
        known = hash_file(data, paths.items[i], out);
    lin_part_paths_free(&paths);
    return known;
}
