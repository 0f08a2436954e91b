#include "io/list_folder.h"

#include "io/metadata.h"
#include "io/output_folder.h"
#include "io/publish.h"

#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char unnamed[] = "null";

static bool starts_with_index(const char *name)
{
    size_t digits = strspn(name, "0123456789");
    return digits > 0 && name[digits] == '_';
}

static bool is_companion(const char *name)
{
    return fnmatch("*.mtd", name, 0) == 0 || fnmatch("*.lineage", name, 0) == 0;
}

static lin_status check_depth(const char *path, int depth, lin_error *err)
{
    if (depth < LIN_DEEPEST_LIST) return LIN_OK;
    return lin_fail(err, LIN_ERR_FORMAT,
                    "%.400s: the lists nest too deeply for a file\nThe limit is %d levels.", path,
                    LIN_DEEPEST_LIST);
}

/* ---- Reading ------------------------------------------------------------------------------- */

static int is_item(const struct dirent *entry)
{
    return starts_with_index(entry->d_name) && !is_companion(entry->d_name);
}

static lin_status add_path(lin_part_paths *paths, const lin_path *path, lin_error *err)
{
    char *copy = strdup(path->text);
    if (copy && LIN_PUSH(paths, copy, err) == LIN_OK) return LIN_OK;
    free(copy);
    return lin_fail_memory(err);
}

static lin_status find_items(const char *folder, lin_part_paths *out, lin_error *err)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_item, versionsort);
    lin_status status = count < 0 ? lin_fail_system(err, "open the folder", folder) : LIN_OK;
    for (int i = 0; i < count; i++) {
        lin_path path;
        if (status == LIN_OK)
            status = lin_path_format(&path, err, "%s/%s", folder, entries[i]->d_name);
        if (status == LIN_OK) status = add_path(out, &path, err);
        free(entries[i]);
    }
    free(entries);
    return status;
}

static const char *last_name(const char *path)
{
    return path + lin_path_folder_length(path);
}

lin_status lin_list_folder_items(const lin_file *file, int depth, lin_part_paths *out,
                                 lin_error *err)
{
    LIN_TRY(check_depth(file->path, depth, err));
    /* With links, a few folders could stand for billions of items. */
    struct stat info;
    if (depth > 0 && lstat(file->path, &info) == 0 && S_ISLNK(info.st_mode))
        return lin_fail(
            err, LIN_ERR_FORMAT,
            "%s: a list within a list cannot be a symbolic link\nCopy the folder there.",
            file->path);
    lin_spec spec;
    lin_status status = lin_spec_for_reading(file, &spec, err);
    int64_t declared = spec.rows;
    lin_spec_free(&spec);
    LIN_TRY(status);
    LIN_TRY(find_items(file->path, out, err));
    if (declared != LIN_UNKNOWN && (size_t)declared != out->count)
        return lin_fail(err, LIN_ERR_FORMAT, "%s should have %" PRId64 " items, but has %zu",
                        file->path, declared, out->count);
    for (size_t i = 0; i < out->count; i++)
        if (strtoull(last_name(out->items[i]), NULL, 10) != i)
            return lin_fail(err, LIN_ERR_FORMAT, "%s stands where the list's item %zu_ should",
                            out->items[i], i);
    return LIN_OK;
}

const char *lin_list_item_name(const char *path)
{
    const char *name = strchr(last_name(path), '_') + 1;
    return strcmp(name, unnamed) == 0 ? NULL : name;
}

/* ---- Writing ------------------------------------------------------------------------------- */

typedef struct old_list {
    int64_t count;
    int depth;
} old_list;

static lin_status check_replaceable(const char *path, int depth, lin_error *err);

static bool belongs_to_list(const char *folder, const char *name, const void *user)
{
    const old_list *list = user;
    if (lin_is_part_file(folder, name, NULL)) return true;
    lin_path path;
    return starts_with_index(name) && (name[0] != '0' || name[1] == '_') &&
           strtoll(name, NULL, 10) < list->count &&
           lin_path_format(&path, NULL, "%s/%s", folder, name) == LIN_OK &&
           check_replaceable(path.text, list->depth + 1, &(lin_error){0}) == LIN_OK;
}

/* Of two entries with one index, such as 0_W and 0_W.bak, one is the user's. */
static lin_status check_indices_differ(const char *path, lin_error *err)
{
    lin_part_paths items = {0};
    lin_status status = find_items(path, &items, err);
    for (size_t i = 0; status == LIN_OK && i < items.count; i++) {
        const char *name = last_name(items.items[i]);
        bool repeats =
            i > 0 && strtoll(name, NULL, 10) == strtoll(last_name(items.items[i - 1]), NULL, 10);
        if (repeats)
            status =
                lin_fail(err, LIN_ERR_IO,
                         "cannot write %s: only one of %s and %s belongs to the list there, and "
                         "the other would be lost\nChoose another path, or move that away.",
                         path, last_name(items.items[i - 1]), name);
    }
    lin_part_paths_free(&items);
    return status;
}

/* LIN_UNKNOWN unless the path's .mtd file is that of a list. */
static lin_status count_old_items(const char *path, int64_t *count, lin_error *err)
{
    lin_spec spec;
    lin_status status = lin_spec_for_reading(&(lin_file){.path = path}, &spec, err);
    *count = status == LIN_OK && spec.data_type == LIN_DATA_LIST ? spec.rows : LIN_UNKNOWN;
    lin_spec_free(&spec);
    return status == LIN_ERR_MEMORY ? status : LIN_OK;
}

/* Nothing may go but what an earlier write made. */
static lin_status check_replaceable(const char *path, int depth, lin_error *err)
{
    struct stat info;
    if ((depth == 0 ? stat : lstat)(path, &info) != 0 || !S_ISDIR(info.st_mode)) return LIN_OK;
    old_list list = {.depth = depth};
    LIN_TRY(count_old_items(path, &list.count, err));
    if (list.count == LIN_UNKNOWN && depth == 0) {
        lin_path target;
        LIN_TRY(lin_follow_links(path, &target, err));
        LIN_TRY(count_old_items(target.text, &list.count, err));
    }
    if (list.count == LIN_UNKNOWN || depth >= LIN_DEEPEST_LIST)
        return lin_check_entries(path, lin_is_part_file, NULL, err);
    LIN_TRY(lin_check_entries(path, belongs_to_list, &list, err));
    return check_indices_differ(path, err);
}

lin_status lin_list_writer_open(const lin_file *file, int depth, lin_list_writer *out,
                                lin_error *err)
{
    *out = (lin_list_writer){.file = file, .folder = LIN_OUTPUT_CLOSED};
    LIN_TRY(check_depth(file->path, depth, err));
    LIN_TRY(check_replaceable(file->path, 0, err));
    return lin_output_open_folder(file->path, &out->folder, err);
}

lin_status lin_list_writer_next(lin_list_writer *writer, const char *name, lin_file *item,
                                lin_error *err)
{
    if (name && (strchr(name, '/') || is_companion(name)))
        return lin_fail(err, LIN_ERR_ARGUMENT, "%s: the item \"%.40s\" cannot name a file",
                        writer->file->path, name);
    *item = *writer->file;
    item->path = writer->item.text;
    return lin_path_format(&writer->item, err, "%s/%" PRId64 "_%s", writer->folder.temporary.text,
                           writer->count++, name ? name : unnamed);
}

static lin_status commit(lin_list_writer *writer, lin_error *err)
{
    lin_spec spec;
    lin_status status = lin_spec_from_options(writer->file, &spec, err);
    spec.data_type = LIN_DATA_LIST;
    spec.rows = writer->count;
    spec.cols = 1;
    if (spec.format == LIN_FORMAT_UNSTATED) spec.format = LIN_FORMAT_TEXT;
    /* A file may have come since the start. */
    if (status == LIN_OK) status = check_replaceable(writer->file->path, 0, err);
    if (status == LIN_OK) status = lin_publish(&writer->folder, &spec, NULL, err);
    lin_spec_free(&spec);
    return status;
}

/* The user knows the folder by the name that it was to have. */
static void reword(const lin_output *folder, lin_status status, lin_error *err)
{
    const char *hidden = folder->temporary.text,
               *at = *hidden ? strstr(err->message, hidden) : NULL;
    if (at)
        lin_error_set(err, status, "%.*s%.*s%s", (int)(at - err->message), err->message,
                      lin_path_length(folder->path), folder->path, at + strlen(hidden));
}

lin_status lin_list_writer_finish(lin_list_writer *writer, lin_status status, lin_error *err)
{
    if (status == LIN_OK)
        status = commit(writer, err);
    else
        reword(&writer->folder, status, err);
    lin_output_close(&writer->folder);
    return status;
}
