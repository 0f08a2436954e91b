#include "io/output.h"

#include "base/number.h"
#include "io/lines.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

/* ---- Folders of parts ---------------------------------------------------------------------- */

/* Whether SystemDS or Spark would have put the entry there. */
static bool is_part(DIR *folder, const char *name)
{
    static const char *const patterns[] = {
        "[0-9]*-m-[0-9][0-9][0-9][0-9][0-9]", "part-[0-9][0-9][0-9][0-9][0-9]",
        "part-[mr]-[0-9][0-9][0-9][0-9][0-9]", "_SUCCESS", ".*.crc"};
    struct stat info;
    if (fstatat(dirfd(folder), name, &info, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(info.st_mode))
        return false;
    for (size_t i = 0; i < LIN_COUNT(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0) return true;
    return false;
}

static lin_status check_only_parts(const lin_output *output, lin_error *err)
{
    DIR *folder = opendir(output->target.text);
    if (!folder) return lin_fail_system(err, "write", output->path);
    lin_status status = LIN_OK;
    for (struct dirent *entry; status == LIN_OK && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && !is_part(folder, name))
            status = lin_fail(err, LIN_ERR_IO,
                              "cannot write %s: it is a folder, and its %s is not part of a matrix",
                              output->path, lin_quote(lin_span_of(name)).text);
    }
    closedir(folder);
    return status;
}

static void remove_parts(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder) return;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (is_part(folder, entry->d_name)) unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
    rmdir(path);
}

/* A file cannot be renamed over a folder, so the folder steps aside first. */
static lin_status replace_folder(const lin_output *output, lin_error *err)
{
    const char *target = output->target.text;
    lin_path aside;
    LIN_TRY(lin_path_format(&aside, err, "%s.XXXXXX", output->temporary.text));
    if (!mkdtemp(aside.text)) return lin_fail_system(err, "write", output->path);

    lin_status status = LIN_OK;
    if (rename(target, aside.text) != 0) {
        status = lin_fail_system(err, "replace", output->path);
    } else if (rename(output->temporary.text, target) != 0) {
        status = lin_fail_system(err, "replace", output->path);
        if (rename(aside.text, target) != 0)
            return lin_fail(err, status, "%s\nIts parts are now in %s.", err->message, aside.text);
    }
    remove_parts(aside.text);
    return status;
}

/* ---- Opening ------------------------------------------------------------------------------- */

/* The descriptor of this process that a path such as /dev/fd/1 stands for, or -1. */
static int named_descriptor(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    lin_span name = lin_span_of(path);
    int64_t number;
    for (size_t i = 0; i < LIN_COUNT(folders); i++)
        if (lin_span_starts_with(name, folders[i]) &&
            lin_parse_integer(path + strlen(folders[i]), name.end, &number) && number <= INT_MAX)
            return (int)LIN_MAX(number, -1);
    return -1;
}

/* Stops at a descriptor: the file behind /dev/stdout is the shell's, and must not be replaced. */
static lin_status follow_links(const char *path, lin_path *target, lin_error *err)
{
    LIN_TRY(lin_path_format(target, err, "%.*s", lin_path_length(path), path));
    for (int links = 0; links < MOST_LINKS && named_descriptor(target->text) < 0; links++) {
        char link[PATH_MAX];
        ssize_t length = readlink(target->text, link, sizeof link);
        if (length <= 0) break;
        int kept = link[0] == '/' ? 0 : lin_path_folder_length(target->text);
        LIN_TRY(lin_path_format(target, err, "%.*s%.*s", kept, target->text, (int)length, link));
    }
    return LIN_OK;
}

bool lin_output_is_stream(const char *path)
{
    lin_path target;
    struct stat info;
    if (follow_links(path, &target, NULL) != LIN_OK) return false;
    return named_descriptor(target.text) >= 0 ||
           (stat(target.text, &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode));
}

static lin_status make_parent_folders(lin_path path, lin_error *err)
{
    for (char *slash = path.text; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (access(path.text, F_OK) != 0 && mkdir(path.text, 0777) != 0 && errno != EEXIST)
            return lin_fail_system(err, "make the folder", path.text);
        *slash = '/';
    }
    return LIN_OK;
}

/* Not mkstemp, whose files ignore the umask. */
static lin_status open_temporary(lin_output *output, lin_error *err)
{
    const char *target = output->target.text;
    for (unsigned attempt = 0;; attempt++) {
        lin_path name;
        LIN_TRY(lin_path_format(&name, err, "%.*s.lineal-%d-%u.tmp", lin_path_folder_length(target),
                                target, (int)getpid(), attempt));
        output->descriptor = open(name.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (output->descriptor >= 0) {
            output->temporary = name;
            return LIN_OK;
        }
        if (errno != EEXIST) return lin_fail_system(err, "write", output->path);
    }
}

static lin_status open_stream(lin_output *output, int descriptor, lin_error *err)
{
    output->stream = true;
    output->descriptor = descriptor;
    return descriptor >= 0 ? LIN_OK : lin_fail_system(err, "write", output->path);
}

static lin_status open_over_file(lin_output *output, mode_t mode, lin_error *err)
{
    output->replaces_file = true;
    if (access(output->target.text, W_OK) != 0) return lin_fail_system(err, "write", output->path);
    LIN_TRY(open_temporary(output, err));
    fchmod(output->descriptor, mode & 0777); /* fails only where files have no modes */
    return LIN_OK;
}

static lin_status open_over_folder(lin_output *output, lin_replace replace, lin_error *err)
{
    output->replaces_folder = true;
    if (replace != LIN_REPLACE_FILE_OR_PARTS)
        return lin_fail(err, LIN_ERR_IO, "cannot write %s: it is a folder", output->path);
    LIN_TRY(check_only_parts(output, err));
    return open_temporary(output, err);
}

lin_status lin_output_open(const char *path, lin_replace replace, lin_output *output,
                           lin_error *err)
{
    *output = (lin_output){.path = path, .descriptor = -1};
    if (!*path) return lin_fail(err, LIN_ERR_ARGUMENT, "cannot write to an empty path");
    LIN_TRY(follow_links(path, &output->target, err));
    const char *target = output->target.text;
    int named = named_descriptor(target);
    if (named >= 0) return open_stream(output, fcntl(named, F_DUPFD_CLOEXEC, 0), err);

    struct stat info;
    if (stat(target, &info) != 0) {
        if (errno != ENOENT) return lin_fail_system(err, "write", path);
        LIN_TRY(make_parent_folders(output->target, err));
        return open_temporary(output, err);
    }
    if (S_ISREG(info.st_mode)) return open_over_file(output, info.st_mode, err);
    if (S_ISDIR(info.st_mode)) return open_over_folder(output, replace, err);
    return open_stream(output, open(target, O_WRONLY | O_CLOEXEC), err);
}

/* ---- Writing ------------------------------------------------------------------------------- */

bool lin_write_all(int descriptor, const char *bytes, size_t size)
{
    sigset_t fatal, previous;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &previous);
    while (size > 0) {
        ssize_t written = write(descriptor, bytes, size);
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) break;
        bytes += written;
        size -= (size_t)written;
    }
    int cause = errno;
    if (size > 0) sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    errno = cause;
    return size == 0;
}

lin_status lin_output_write(lin_output *output, const char *bytes, size_t size, lin_error *err)
{
    if (lin_write_all(output->descriptor, bytes, size)) return LIN_OK;
    return lin_fail_system(err, "write", output->path);
}

lin_status lin_output_finish(lin_output *output, lin_error *err)
{
    /* Waiting for the disk pays only where a power cut could cost an earlier output. */
    bool replaces = output->replaces_file || output->replaces_folder;
    if (replaces && fdatasync(output->descriptor) != 0 && errno != EINVAL)
        return lin_fail_system(err, "write", output->path);
    int descriptor = output->descriptor;
    output->descriptor = -1;
    return close(descriptor) == 0 ? LIN_OK : lin_fail_system(err, "write", output->path);
}

/* Hadoop keeps the checksums of NAME in .NAME.crc, and refuses a file that they no longer fit. */
static void remove_checksums(const char *path)
{
    int folder = lin_path_folder_length(path);
    lin_path beside;
    if (lin_path_format(&beside, NULL, "%.*s.%s.crc", folder, path, path + folder) != LIN_OK)
        return;
    int descriptor = open(beside.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) return;
    char mark[sizeof "crc"];
    if (pread(descriptor, mark, sizeof mark, 0) == sizeof mark && !memcmp(mark, "crc", sizeof mark))
        unlink(beside.text);
    close(descriptor);
}

lin_status lin_output_commit(lin_output *output, lin_error *err)
{
    if (output->stream) return LIN_OK;
    remove_checksums(output->path);
    remove_checksums(output->target.text);
    if (output->replaces_folder)
        LIN_TRY(replace_folder(output, err));
    else if (rename(output->temporary.text, output->target.text) != 0)
        return lin_fail_system(err, "write", output->path);
    output->temporary.text[0] = '\0';
    return LIN_OK;
}

void lin_output_close(lin_output *output)
{
    if (output->descriptor >= 0) close(output->descriptor);
    if (output->temporary.text[0]) unlink(output->temporary.text);
    *output = LIN_OUTPUT_CLOSED;
}
