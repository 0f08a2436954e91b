/* output_commit.c: finished outputs take their targets' places.
 *
 * Two files cannot be renamed in one step. So a companion first gets a pending name that follows
 * from the very file that it describes, and readers of that file look there first. The one rename
 * of the data then commits both. */
#include "base/hash.h"
#include "io/output.h"
#include "io/output_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- Names --------------------------------------------------------------------------------- */

static bool pending_path(const char *data, const char *companion, lin_path *out)
{
    struct stat info;
    if (stat(data, &info) != 0) return false;
    int folder = lin_path_folder_length(companion);
    int64_t facts[] = {(int64_t)info.st_ino, info.st_size, info.st_mtim.tv_sec,
                       info.st_mtim.tv_nsec};
    lin_key key = lin_hash_after(lin_hash(facts, sizeof facts), companion + folder,
                                 strlen(companion + folder));
    return lin_path_format(out, NULL, "%.*s.lineal-%016" PRIx64 ".new", folder, companion,
                           key.low) == LIN_OK;
}

void lin_find_companion(const char *data, lin_path *companion)
{
    lin_path target, pending;
    if (lin_follow_links(companion->text, &target, NULL) == LIN_OK &&
        pending_path(data, target.text, &pending) && access(pending.text, F_OK) == 0)
        *companion = pending;
}

static lin_status name_as_pending(const lin_output *data, lin_output *companion, lin_error *err)
{
    lin_path pending;
    /* A write that was killed between its renames is completed first. */
    if (pending_path(data->target.text, companion->target.text, &pending) &&
        access(pending.text, F_OK) == 0)
        (void)rename(pending.text, companion->target.text);
    LIN_TRY(lin_output_name(companion, err));
    if (!pending_path(data->temporary.text, companion->target.text, &pending) ||
        rename(companion->temporary.text, pending.text) != 0)
        return lin_fail_system(err, "write", companion->path);
    companion->temporary = pending;
    return LIN_OK;
}

/* ---- Renaming ------------------------------------------------------------------------------ */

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

/* What an exchange leaves under the temporary name goes when the output is closed. */
static lin_status put_in_place(lin_output *output, lin_error *err)
{
    remove_checksums(output->path);
    remove_checksums(output->target.text);
    if (output->replaces_folder || (output->is_folder && output->replaces_file))
        return lin_exchange(output->temporary.text, output->target.text, err);
    if (rename(output->temporary.text, output->target.text) != 0)
        return lin_fail_system(err, "write", output->path);
    output->temporary.text[0] = '\0';
    return LIN_OK;
}

static lin_status commit_all(lin_output *data, lin_output *companions, size_t count, lin_error *err)
{
    LIN_TRY(lin_output_name(data, err));
    for (size_t i = 0; i < count; i++)
        if (!companions[i].stream) LIN_TRY(name_as_pending(data, &companions[i], err));
    LIN_TRY(put_in_place(data, err));
    lin_status status = LIN_OK;
    for (size_t i = 0; i < count; i++) {
        if (!companions[i].stream && status == LIN_OK) status = put_in_place(&companions[i], err);
        companions[i].temporary.text[0] = '\0'; /* if it is still pending, the data need it */
    }
    return status;
}

lin_status lin_output_commit_with(lin_output *data, lin_output *companions, size_t count,
                                  lin_error *err)
{
    if (data->stream) return LIN_OK;
    /* While it is open, no rename has to wait for a large old file to be freed. */
    int old = open(data->target.text, O_PATH | O_CLOEXEC);
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous);
    lin_status status = commit_all(data, companions, count, err);
    if (status == LIN_OK) lin_output_close(data);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (old >= 0) close(old);
    return status;
}

lin_status lin_output_commit(lin_output *output, lin_error *err)
{
    return lin_output_commit_with(output, NULL, 0, err);
}
