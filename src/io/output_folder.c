#include "io/output_folder.h"

#include "io/lines.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 16 };

bool lin_is_part_file(const char *folder, const char *name, const void *user)
{
    (void)user;
    static const char *const patterns[] = {
        "[0-9]*-m-[0-9][0-9][0-9][0-9][0-9]", "part-[0-9][0-9][0-9][0-9][0-9]",
        "part-[mr]-[0-9][0-9][0-9][0-9][0-9]", "_SUCCESS", ".*.crc"};
    lin_path path;
    struct stat info;
    if (lin_path_format(&path, NULL, "%s/%s", folder, name) != LIN_OK ||
        lstat(path.text, &info) != 0 || !S_ISREG(info.st_mode))
        return false;
    for (size_t i = 0; i < LIN_COUNT(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0) return true;
    return false;
}

lin_status lin_check_entries(const char *folder, lin_entry_test *belongs, const void *user,
                             lin_error *err)
{
    DIR *entries = opendir(folder);
    if (!entries) return lin_fail_system(err, "write", folder);
    lin_status status = LIN_OK;
    for (struct dirent *entry; status == LIN_OK && (entry = readdir(entries));) {
        const char *name = entry->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && !belongs(folder, name, user))
            status = lin_fail(err, LIN_ERR_IO,
                              "cannot write %s: it is a folder, and its %s would be lost\n"
                              "Choose another path, or move that away.",
                              folder, lin_quote(lin_span_of(name)).text);
    }
    closedir(entries);
    return status;
}

static bool empty_folder_in(int parent, const char *name);

static bool remove_entry(int folder, const char *name)
{
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0) return true;
    return unlinkat(folder, name, 0) == 0 ||
           (empty_folder_in(folder, name) && unlinkat(folder, name, AT_REMOVEDIR) == 0);
}

/* This also tidies up when memory has run out, so it does without readdir, which allocates. */
static bool empty_folder_in(int parent, const char *name)
{
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0) return false;
    _Alignas(struct dirent64) char entries[4 * sizeof(struct dirent64)];
    bool emptied = true;
    for (long size; emptied && (size = syscall(SYS_getdents64, folder, entries, sizeof entries));) {
        emptied = size > 0;
        for (const char *at = entries; emptied && at < entries + size;) {
            const struct dirent64 *entry = (const struct dirent64 *)at;
            emptied = remove_entry(folder, entry->d_name);
            at += entry->d_reclen;
        }
    }
    close(folder);
    return emptied;
}

bool lin_empty_folder(const char *folder)
{
    return empty_folder_in(AT_FDCWD, folder);
}

bool lin_remove_tree(const char *path)
{
    return remove(path) == 0 || (lin_empty_folder(path) && remove(path) == 0);
}

static int sync_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info, (void)kind, (void)walk;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return -1;
    bool synced = fdatasync(descriptor) == 0 || errno == EINVAL;
    close(descriptor);
    return synced ? 0 : -1;
}

bool lin_sync_tree(const char *path)
{
    return nftw(path, sync_entry, OPEN_FOLDERS, FTW_PHYS) == 0;
}

lin_status lin_exchange(const char *fresh, const char *target, lin_error *err)
{
    if (renameat2(AT_FDCWD, fresh, AT_FDCWD, target, RENAME_EXCHANGE) == 0) return LIN_OK;
    lin_path aside;
    LIN_TRY(lin_path_format(&aside, err, "%s.old", fresh));
    if (rename(target, aside.text) != 0) return lin_fail_system(err, "replace", target);
    if (rename(fresh, target) == 0) {
        if (rename(aside.text, fresh) != 0) (void)lin_remove_tree(aside.text);
        return LIN_OK;
    }
    lin_status status = lin_fail_system(err, "replace", target);
    if (rename(aside.text, target) == 0) return status;
    return lin_fail(err, status, "%s\nThe earlier output is now %s.", err->message, aside.text);
}
