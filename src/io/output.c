#include "io/output.h"

#include "base/hash.h"
#include "base/number.h"
#include "io/lines.h"
#include "io/output_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

/* ---- Targets ------------------------------------------------------------------------------- */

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

/* The file behind /dev/stdout is the shell's, and must not be replaced. */
lin_status lin_follow_links(const char *path, lin_path *target, lin_error *err)
{
    LIN_TRY(lin_path_format(target, err, "%.*s", lin_path_length(path), path));
    for (int links = 0; links < MOST_LINKS && named_descriptor(target->text) < 0; links++) {
        char link[PATH_MAX];
        ssize_t length = readlink(target->text, link, sizeof link);
        if (length <= 0) break;
        int kept = link[0] == '/' ? 0 : lin_path_folder_length(target->text);
        LIN_TRY(lin_path_format(target, err, "%.*s%.*s", kept, target->text, (int)length, link));
        target->text[lin_path_length(target->text)] = '\0'; /* a link may end in a slash */
    }
    return LIN_OK;
}

bool lin_output_is_stream(const char *path)
{
    lin_path target;
    struct stat info;
    if (lin_follow_links(path, &target, NULL) != LIN_OK) return false;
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

/* Notes what is there, and describes a file or a folder in *old. */
static lin_status find_target(const char *path, lin_output *output, struct stat *old,
                              lin_error *err)
{
    *output = (lin_output){.path = path, .descriptor = -1};
    if (!*path) return lin_fail(err, LIN_ERR_ARGUMENT, "cannot write to an empty path");
    LIN_TRY(lin_follow_links(path, &output->target, err));
    const char *target = output->target.text;
    if (named_descriptor(target) >= 0) {
        output->stream = true;
        return LIN_OK;
    }
    const char *last = target + lin_path_folder_length(target);
    if (strcmp(last, ".") == 0 || strcmp(last, "..") == 0)
        return lin_fail(err, LIN_ERR_IO, "cannot write %s: it is a folder\nAdd a name to the path.",
                        path);
    if (stat(target, old) != 0)
        return errno == ENOENT ? make_parent_folders(output->target, err)
                               : lin_fail_system(err, "write", path);
    output->replaces_file = S_ISREG(old->st_mode);
    output->replaces_folder = S_ISDIR(old->st_mode);
    output->syncs = output->replaces_file || output->replaces_folder;
    output->stream = !output->syncs;
    return access(target, W_OK) == 0 ? LIN_OK : lin_fail_system(err, "write", path);
}

/* As far as the user's rights and the file system allow. */
static void inherit_permissions(int descriptor, const struct stat *old)
{
    bool has_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                     fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    mode_t mode = old->st_mode & (S_ISDIR(old->st_mode) ? 07777 : 0777);
    /* Another group gets no more than everyone had. */
    fchmod(descriptor, has_group ? mode : (mode & ~(mode_t)S_IRWXG) | (mode & S_IRWXO) << 3);
}

/* ---- Temporary files ----------------------------------------------------------------------- */

static lin_status temporary_name(const lin_output *output, uint64_t mark, unsigned attempt,
                                 lin_path *out, lin_error *err)
{
    const char *target = output->target.text;
    return lin_path_format(out, err, "%.*s.lineal-%" PRIx64 "-%u.tmp",
                           lin_path_folder_length(target), target, mark, attempt);
}

static lin_status refuse_folder(const lin_output *output, lin_error *err)
{
    bool lacks_rights = errno == EACCES && (output->replaces_file || output->replaces_folder);
    lin_error_set_system(err, "write", output->path);
    if (!lacks_rights) return LIN_ERR_IO;
    return lin_fail(err, LIN_ERR_IO,
                    "%s\nIts replacement is made beside it, so its folder must be writable too.",
                    err->message);
}

/* Not mkstemp, whose files ignore the umask. */
static lin_status open_named(lin_output *output, mode_t mode, lin_error *err)
{
    for (unsigned attempt = 0;; attempt++) {
        lin_path name;
        LIN_TRY(temporary_name(output, (uint64_t)getpid(), attempt, &name, err));
        output->descriptor = open(name.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (output->descriptor >= 0) {
            output->temporary = name;
            return LIN_OK;
        }
        if (errno != EEXIST) return refuse_folder(output, err);
    }
}

static lin_status open_temporary(lin_output *output, const struct stat *old, lin_error *err)
{
    const char *target = output->target.text;
    mode_t mode = output->replaces_file ? 0600 : 0666;
    lin_path folder;
    LIN_TRY(lin_path_format(&folder, err, "%.*s.", lin_path_folder_length(target), target));
    if (access("/proc/self/fd", X_OK) == 0) /* without which it could not be named */
        output->descriptor = open(folder.text, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (output->descriptor < 0) LIN_TRY(open_named(output, mode, err));
    if (output->replaces_file) inherit_permissions(output->descriptor, old);
    return LIN_OK;
}

lin_status lin_output_open(const char *path, lin_replace replace, lin_output *output,
                           lin_error *err)
{
    struct stat old;
    LIN_TRY(find_target(path, output, &old, err));
    const char *target = output->target.text;
    if (output->stream) {
        int named = named_descriptor(target);
        output->descriptor =
            named >= 0 ? fcntl(named, F_DUPFD_CLOEXEC, 0) : open(target, O_WRONLY | O_CLOEXEC);
        return output->descriptor >= 0 ? LIN_OK : lin_fail_system(err, "write", path);
    }
    if (output->replaces_folder && replace != LIN_REPLACE_FILE_OR_PARTS)
        return lin_fail(err, LIN_ERR_IO, "cannot write %s: it is a folder", path);
    if (replace == LIN_REPLACE_FILE && path[lin_path_length(path)] == '/')
        return lin_fail(err, LIN_ERR_IO,
                        "cannot write %s: it names a folder\nAdd a name to the path.", path);
    if (output->replaces_folder) LIN_TRY(lin_check_entries(path, lin_is_part_file, NULL, err));
    return open_temporary(output, &old, err);
}

/* A folder that nobody has locked is what a killed writer left. Returns its descriptor, or -1. */
static int take_folder(const char *path, bool is_new)
{
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0) return -1;
    bool locked = flock(descriptor, LOCK_EX | LOCK_NB) == 0;
    bool usable = locked || (is_new && errno != EWOULDBLOCK);
    struct stat held, named;
    if (usable && fstat(descriptor, &held) == 0 && lstat(path, &named) == 0 &&
        held.st_ino == named.st_ino &&
        (is_new || (held.st_uid == geteuid() && lin_empty_folder(path))))
        return descriptor;
    close(descriptor);
    return -1;
}

/* A folder cannot be nameless. Its name follows from the target's, for the next writer to find. */
lin_status lin_output_open_folder(const char *path, lin_output *output, lin_error *err)
{
    struct stat old;
    LIN_TRY(find_target(path, output, &old, err));
    if (output->stream)
        return lin_fail(err, LIN_ERR_IO, "cannot write %s: a list needs a folder", path);
    output->is_folder = true;
    const char *last = output->target.text + lin_path_folder_length(output->target.text);
    lin_path name;
    for (unsigned attempt = 0; output->descriptor < 0; attempt++) {
        LIN_TRY(temporary_name(output, lin_hash(last, strlen(last)).low, attempt, &name, err));
        bool is_new = mkdir(name.text, 0777) == 0;
        if (!is_new && errno != EEXIST) return refuse_folder(output, err);
        output->descriptor = take_folder(name.text, is_new);
        if (output->descriptor >= 0 || !is_new || errno == EWOULDBLOCK || errno == ENOENT) continue;
        lin_error_set_system(err, "write", path);
        rmdir(name.text);
        return LIN_ERR_IO;
    }
    output->temporary = name;
    if (output->replaces_folder) inherit_permissions(output->descriptor, &old);
    return LIN_OK;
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
        if (written < 0 && errno == EAGAIN) { /* the shell's pipe may be set not to block */
            (void)poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
            continue;
        }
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

static lin_status close_descriptor(lin_output *output, lin_error *err)
{
    int descriptor = output->descriptor;
    output->descriptor = -1;
    return close(descriptor) == 0 ? LIN_OK : lin_fail_system(err, "write", output->path);
}

lin_status lin_output_finish(lin_output *output, lin_error *err)
{
    bool synced = !output->syncs ||
                  (output->is_folder ? lin_sync_tree(output->temporary.text)
                                     : fdatasync(output->descriptor) == 0 || errno == EINVAL);
    if (!synced) return lin_fail_system(err, "write", output->path);
    if (output->replaces_folder && !output->is_folder) /* a file may have come since the start */
        LIN_TRY(lin_check_entries(output->path, lin_is_part_file, NULL, err));
    bool needs_descriptor = output->is_folder || (!output->stream && !output->temporary.text[0]);
    return needs_descriptor ? LIN_OK : close_descriptor(output, err);
}

/* ---- Naming -------------------------------------------------------------------------------- */

/* For a system that makes nameless files, but will not link them. */
static lin_status copy_to_named(lin_output *output, int nameless, lin_error *err)
{
    struct stat info;
    if (fstat(nameless, &info) != 0) return lin_fail_system(err, "write", output->path);
    LIN_TRY(open_named(output, 0600, err));
    inherit_permissions(output->descriptor, &info);
    for (off_t done = 0; done < info.st_size;)
        if (sendfile(output->descriptor, nameless, &done, (size_t)(info.st_size - done)) <= 0)
            return lin_fail_system(err, "write", output->path);
    return lin_output_finish(output, err);
}

static lin_status name_file(lin_output *output, lin_error *err)
{
    lin_path nameless, name;
    LIN_TRY(lin_path_format(&nameless, err, "/proc/self/fd/%d", output->descriptor));
    unsigned attempt = 0;
    do {
        LIN_TRY(temporary_name(output, (uint64_t)getpid(), attempt++, &name, err));
        if (linkat(AT_FDCWD, nameless.text, AT_FDCWD, name.text, AT_SYMLINK_FOLLOW) == 0) {
            output->temporary = name;
            return close_descriptor(output, err);
        }
    } while (errno == EEXIST);
    int descriptor = output->descriptor;
    output->descriptor = -1;
    lin_status status = copy_to_named(output, descriptor, err);
    close(descriptor);
    return status;
}

static lin_status name_folder(lin_output *output, lin_error *err)
{
    lin_path name;
    LIN_TRY(lin_path_format(&name, err, "%s.XXXXXX", output->temporary.text));
    if (!mkdtemp(name.text)) return lin_fail_system(err, "write", output->path);
    if (rename(output->temporary.text, name.text) != 0) {
        lin_error_set_system(err, "write", output->path);
        rmdir(name.text);
        return LIN_ERR_IO;
    }
    output->temporary = name;
    return close_descriptor(output, err);
}

lin_status lin_output_name(lin_output *output, lin_error *err)
{
    if (output->is_folder) return name_folder(output, err);
    return output->temporary.text[0] ? LIN_OK : name_file(output, err);
}

void lin_output_close(lin_output *output)
{
    if (output->temporary.text[0]) (void)lin_remove_tree(output->temporary.text);
    if (output->descriptor >= 0) close(output->descriptor);
    output->temporary.text[0] = '\0';
    output->descriptor = -1;
}
