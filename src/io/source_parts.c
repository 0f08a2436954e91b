#include "io/source_parts.h"

#include "io/paths.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool holds_data(const char *name)
{
    static const char *const companions[] = {"[._]*", "*.crc", "*.mtd"};
    for (size_t i = 0; i < LIN_COUNT(companions); i++)
        if (fnmatch(companions[i], name, 0) == 0) return false;
    return true;
}

static int compare_paths(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

static lin_status add_file(const char *path, lin_part_paths *out, lin_error *err)
{
    LIN_TRY(LIN_PUSH(out, strdup(path), err));
    return out->items[out->count - 1] ? LIN_OK : lin_fail_memory(err);
}

static lin_status add_folder(const char *folder, lin_part_paths *out, lin_error *err)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, NULL);
    if (count < 0) return lin_fail_system(err, "read", folder);

    lin_status status = LIN_OK;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (status == LIN_OK && holds_data(name)) {
            lin_path path;
            status = lin_path_format(&path, err, "%.*s/%s", lin_path_length(folder), folder, name);
            if (status == LIN_OK) status = add_file(path.text, out, err);
        }
        free(entries[i]);
    }
    free(entries);
    return status;
}

static lin_status add_file_or_folder(const char *path, lin_part_paths *out, lin_error *err)
{
    struct stat info;
    if (stat(path, &info) != 0) return lin_fail_system(err, "read", path);
    return S_ISDIR(info.st_mode) ? add_folder(path, out, err) : add_file(path, out, err);
}

/* A folder that cannot be read must not pass for an empty one. */
static int stops_search(const char *folder, int cause)
{
    (void)folder;
    return cause != ENOENT && cause != ENOTDIR;
}

static lin_status add_matches(const char *pattern, lin_part_paths *out, lin_error *err)
{
    glob_t matches = {0};
    int result = glob(pattern, GLOB_NOSORT, stops_search, &matches);
    lin_status status = result == GLOB_NOSPACE   ? lin_fail_memory(err)
                        : result == GLOB_ABORTED ? lin_fail_system(err, "read", pattern)
                                                 : LIN_OK;
    for (size_t i = 0; status == LIN_OK && i < matches.gl_pathc; i++) {
        const char *path = matches.gl_pathv[i];
        if (holds_data(path + lin_path_folder_length(path)))
            status = add_file_or_folder(path, out, err);
    }
    globfree(&matches);
    if (status != LIN_OK || out->count > 0) return status;
    const char *options = strstr(pattern, "?format=");
    if (options)
        return lin_fail(err, LIN_ERR_IO,
                        "cannot read %s: a path takes no options\n"
                        "Give %.*s alone. That ending is XGBoost's, and is not needed here.",
                        pattern, (int)(options - pattern), pattern);
    return lin_fail(err, LIN_ERR_IO, "cannot read %s: no data file matches it", pattern);
}

lin_status lin_list_parts(const char *path, lin_part_paths *out, lin_error *err)
{
    struct stat info;
    bool is_pattern = strpbrk(path, "*?[") && stat(path, &info) != 0;
    LIN_TRY(is_pattern ? add_matches(path, out, err) : add_file_or_folder(path, out, err));
    if (out->count > 1) qsort(out->items, out->count, sizeof *out->items, compare_paths);
    return LIN_OK;
}

void lin_part_paths_free(lin_part_paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        free(paths->items[i]);
    free(paths->items);
    *paths = (lin_part_paths){0};
}
