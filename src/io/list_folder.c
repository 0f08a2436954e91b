#include "io/list_folder.h"

#include "io/metadata.h"
#include "io/whole_file.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char metadata_ending[] = ".mtd", unnamed[] = "null";

static int describes_an_item(const struct dirent *entry)
{
    const char *name = entry->d_name, *dot = strrchr(name, '.');
    size_t digits = strspn(name, "0123456789");
    return digits > 0 && name[digits] == '_' && dot && strcmp(dot, metadata_ending) == 0;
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
    int count = scandir(folder, &entries, describes_an_item, versionsort);
    lin_status status = count < 0 ? lin_fail_system(err, "open the folder", folder) : LIN_OK;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        int length = (int)(strlen(name) - strlen(metadata_ending));
        lin_path path;
        if (status == LIN_OK) status = lin_path_format(&path, err, "%s/%.*s", folder, length, name);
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

lin_status lin_list_folder_items(const lin_file *file, lin_part_paths *out, lin_error *err)
{
    lin_spec spec;
    lin_status status = lin_spec_for_reading(file, &spec, err);
    int64_t declared = spec.rows;
    lin_spec_free(&spec);
    LIN_TRY(status);
    LIN_TRY(find_items(file->path, out, err));
    if (declared != LIN_UNKNOWN && (size_t)declared != out->count)
        return lin_fail(err, LIN_ERR_FORMAT,
                        "%s should have %" PRId64 " items with a .mtd file, but has %zu",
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

lin_status lin_list_folder_add(const char *folder, const char *name, lin_part_paths *items,
                               lin_error *err)
{
    if (name && strchr(name, '/'))
        return lin_fail(err, LIN_ERR_ARGUMENT, "%s: the item \"%.40s\" cannot name a file", folder,
                        name);
    lin_path path;
    LIN_TRY(lin_path_format(&path, err, "%s/%zu_%s", folder, items->count, name ? name : unnamed));
    return add_path(items, &path, err);
}

static bool holds_list(const char *path)
{
    lin_error ignored;
    lin_data_type type;
    return lin_file_data_type(&(lin_file){.path = path}, &type, &ignored) == LIN_OK &&
           type == LIN_DATA_LIST;
}

static lin_status remove_items(const char *folder, const lin_part_paths *kept, lin_error *err);

static lin_status remove_item(const char *path, lin_error *err)
{
    struct stat facts;
    if (lstat(path, &facts) == 0 && S_ISDIR(facts.st_mode))
        LIN_TRY(remove_items(path, &(lin_part_paths){0}, err));
    lin_path metadata;
    LIN_TRY(lin_metadata_path(path, &metadata, err));
    /* A folder that still holds other files stays, but is an item no more. */
    if ((remove(path) != 0 && errno != ENOTEMPTY && errno != ENOENT) || remove(metadata.text) != 0)
        return lin_fail_system(err, "remove the outdated", path);
    return LIN_OK;
}

static lin_status remove_items(const char *folder, const lin_part_paths *kept, lin_error *err)
{
    if (!holds_list(folder)) return LIN_OK;
    lin_part_paths found = {0};
    lin_status status = find_items(folder, &found, err);
    for (size_t i = 0; status == LIN_OK && i < found.count; i++) {
        size_t index = strtoull(last_name(found.items[i]), NULL, 10);
        if (index >= kept->count || strcmp(found.items[i], kept->items[index]) != 0)
            status = remove_item(found.items[i], err);
    }
    lin_part_paths_free(&found);
    return status;
}

static lin_status finish(const char *folder, const lin_spec *spec, const lin_part_paths *items,
                         lin_text *json, lin_error *err)
{
    lin_path path;
    LIN_TRY(lin_metadata_path(folder, &path, err));
    LIN_TRY(lin_metadata_text(spec, json, err));
    LIN_TRY(remove_items(folder, items, err));
    LIN_TRY(lin_write_whole_file(path.text, json->data, json->length, err));
    /* No item has made the folder of an empty list. */
    if (mkdir(folder, 0777) != 0 && errno != EEXIST) return lin_fail_system(err, "make", folder);
    return LIN_OK;
}

lin_status lin_list_folder_finish(const lin_file *file, const lin_part_paths *items, lin_error *err)
{
    lin_spec spec;
    lin_text json = {0};
    lin_status status = lin_spec_from_options(file, &spec, err);
    spec.data_type = LIN_DATA_LIST;
    spec.rows = (int64_t)items->count;
    spec.cols = 1;
    if (spec.format == LIN_FORMAT_UNSTATED) spec.format = LIN_FORMAT_TEXT;
    if (status == LIN_OK) status = finish(file->path, &spec, items, &json, err);
    lin_text_free(&json);
    lin_spec_free(&spec);
    return status;
}
