#include "cache/folder.h"

#include "base/clock.h"
#include "cache/entry_file.h"
#include "cache/shelf.h"
#include "cache/worth.h"
#include "lineal/context.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILTER_WORDS = 1 << 14, SIGHTINGS_BYTES = sizeof(lin_sightings), LEDGER_BYTES = 4096 };

static const char sightings_name[] = "lineal.sightings";
static const int64_t listing_nanoseconds = 1000000000;

struct lin_folder {
    lin_folder_settings settings;
    int descriptor;
    lin_key version;
    const lin_codec *const *codecs;
    lin_sightings *sightings; /* mapped, or NULL */
    atomic_bool warned;

    /* A bit for each key that the folder has held, so that most misses cost no system call. */
    _Atomic uint64_t filter[FILTER_WORDS];
    _Atomic int64_t checked_at, changed_at; /* by the clock, and by the folder's own date */
    char path[];
};

/* ---- Which keys there are ------------------------------------------------------------------ */

static lin_key stored_key(const lin_folder *folder, lin_key key)
{
    const lin_key both[] = {folder->version, key};
    return lin_hash(both, sizeof both);
}

static void note_key(lin_folder *folder, lin_key key)
{
    folder->filter[key.low % FILTER_WORDS] |= UINT64_C(1) << key.high % 64;
}

static void list_keys(lin_folder *folder)
{
    struct stat status;
    if (fstat(folder->descriptor, &status) != 0) return;
    int64_t changed_at = status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
    if (atomic_exchange(&folder->changed_at, changed_at) == changed_at) return;
    lin_shelf_files files;
    (void)lin_shelf_list(folder->descriptor, false, &files);
    for (size_t i = 0; i < files.count; i++)
        note_key(folder, files.items[i].key);
    free(files.items);
}

/* What other processes add shows within a second. */
static bool may_hold(lin_folder *folder, lin_key key)
{
    int64_t now = lin_clock_nanoseconds();
    if (now - folder->checked_at > listing_nanoseconds) {
        folder->checked_at = now;
        list_keys(folder);
    }
    return folder->filter[key.low % FILTER_WORDS] >> key.high % 64 & 1;
}

/* ---- Opening and closing ------------------------------------------------------------------- */

static lin_status cannot_use(const char *path, int cause, lin_error *err)
{
    return lin_fail(err, LIN_ERR_IO, "cannot use %s as the cache folder: %s", path,
                    strerror(cause));
}

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static bool has_room_for_sightings(size_t limit)
{
    return limit / 2 >= SIGHTINGS_BYTES;
}

static lin_sightings *map_sightings(int folder)
{
    int file = openat(folder, sightings_name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (file < 0) return NULL;
    /* With its blocks in place, or a full disk would be a signal. */
    void *slots = posix_fallocate(file, 0, SIGHTINGS_BYTES) == 0
                      ? mmap(NULL, SIGHTINGS_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                      : MAP_FAILED;
    close(file);
    return slots == MAP_FAILED ? NULL : slots;
}

lin_status lin_folder_open(const lin_folder_settings *settings, lin_folder **out, lin_error *err)
{
    *out = NULL;
    size_t length = strlen(settings->path) + 1;
    lin_folder *folder = calloc(1, sizeof *folder + length);
    if (!folder) return lin_fail_memory(err);
    memcpy(folder->path, settings->path, length);
    int cause = lin_shelf_make(folder->path);
    folder->descriptor = open_folder(folder->path);
    if (folder->descriptor < 0) {
        cause = cause != 0 ? cause : errno;
        free(folder);
        return cannot_use(settings->path, cause, err);
    }
    const uint64_t format = LIN_ENTRY_FORMAT;
    folder->settings = *settings;
    folder->settings.path = folder->path;
    folder->version =
        lin_hash_after(lin_hash(&format, sizeof format), LIN_VERSION, sizeof LIN_VERSION);
    if (has_room_for_sightings(settings->limit))
        folder->sightings = map_sightings(folder->descriptor);
    folder->checked_at = lin_clock_nanoseconds();
    list_keys(folder);
    *out = folder;
    return LIN_OK;
}

void lin_folder_close(lin_folder *folder)
{
    if (!folder) return;
    if (folder->sightings) (void)munmap(folder->sightings, SIGHTINGS_BYTES);
    close(folder->descriptor);
    free(folder);
}

void lin_folder_set_codecs(lin_folder *folder, const lin_codec *const *codecs)
{
    folder->codecs = codecs;
}

/* ---- How results were rounded -------------------------------------------------------------- */

static lin_key sighting_key(const lin_folder *folder, lin_key key)
{
    return (lin_key){key.low ^ folder->settings.rounding,
                     key.high ^ folder->settings.rounding ^ folder->version.high};
}

void lin_folder_note(lin_folder *folder, lin_key key, lin_sighting how)
{
    if (folder->sightings) lin_sightings_note(folder->sightings, sighting_key(folder, key), how);
}

bool lin_folder_recall(lin_folder *folder, lin_key key, lin_sighting *how)
{
    return folder->sightings &&
           lin_sightings_recall(folder->sightings, sighting_key(folder, key), how);
}

/* ---- Loading and saving -------------------------------------------------------------------- */

static lin_entry_file entry_file(const lin_folder *folder, int descriptor, lin_key key)
{
    return (lin_entry_file){descriptor, folder->path, key, folder->settings.rounding};
}

static void record(const lin_folder *folder, lin_event_kind kind, const lin_result *result,
                   lin_position where, double started)
{
    lin_events_record(folder->settings.events,
                      (lin_event){.kind = kind,
                                  .where = where,
                                  .bytes = lin_value_bytes(result->value),
                                  .seconds = lin_clock_seconds() - started});
}

bool lin_folder_load(lin_folder *folder, lin_key key, lin_destination to, lin_result *out)
{
    key = stored_key(folder, key);
    if (!may_hold(folder, key)) return false;
    double started = lin_clock_seconds();
    lin_entry_file file = entry_file(folder, lin_shelf_open(folder->descriptor, key), key);
    if (file.descriptor < 0) return false;
    bool found = lin_entry_file_read(&file, to, folder->codecs, out);
    close(file.descriptor);
    if (found) record(folder, LIN_EVENT_FOLDER_HIT, out, LIN_NOWHERE, started);
    return found;
}

static int write_entry(lin_folder *folder, lin_key key, const lin_result *result,
                       const lin_packer *packed)
{
    size_t own_bytes = LEDGER_BYTES + (folder->sightings ? SIGHTINGS_BYTES : 0);
    size_t limit = LIN_MAX(folder->settings.limit, own_bytes) - own_bytes;
    lin_draft draft;
    int cause =
        lin_shelf_begin(folder->descriptor, key, lin_entry_file_bytes(packed), limit, &draft);
    if (cause != 0) return cause;
    lin_entry_file file = entry_file(folder, draft.descriptor, key);
    cause = lin_entry_file_write(&file, result, packed);
    int last_cause = lin_shelf_finish(folder->descriptor, key, &draft, cause == 0);
    if (cause == 0) note_key(folder, key);
    return cause != 0 ? cause : last_cause;
}

static void warn_once(lin_folder *folder, const lin_result *result, int cause)
{
    if (atomic_exchange(&folder->warned, true)) return;
    char message[PATH_MAX];
    (void)snprintf(message, sizeof message, "a result of %.1f MiB was not saved in %.500s: %s",
                   (double)lin_value_bytes(result->value) / (1 << 20), folder->path,
                   cause == E2BIG ? "it exceeds the folder's limit (--cache-dir-size)"
                                  : strerror(cause));
    folder->settings.warn(folder->settings.user, message);
}

void lin_folder_save(lin_folder *folder, lin_key key, const lin_result *result, int threads,
                     lin_position where)
{
    if (!lin_is_worth_saving(result, threads)) return;
    double started = lin_clock_seconds();
    lin_packer packed = {0};
    lin_pack_value(&packed, result->value);
    if (!packed.description.failed) {
        int cause = write_entry(folder, stored_key(folder, key), result, &packed);
        if (cause == 0)
            record(folder, LIN_EVENT_FOLDER_PUT, result, where, started);
        else
            warn_once(folder, result, cause);
    }
    lin_packer_free(&packed);
}

/* ---- For `lineal cache` -------------------------------------------------------------------- */

lin_status lin_folder_measure(const char *path, lin_folder_usage *out, lin_error *err)
{
    *out = (lin_folder_usage){0};
    int folder = open_folder(path);
    if (folder < 0) return errno == ENOENT ? LIN_OK : cannot_use(path, errno, err);
    lin_shelf_files files;
    int cause = lin_shelf_list(folder, true, &files);
    for (size_t i = 0; i < files.count; i++) {
        out->entries += !files.items[i].is_draft;
        out->bytes += files.items[i].bytes;
    }
    free(files.items);
    close(folder);
    return cause == 0 ? LIN_OK : cannot_use(path, cause, err);
}

lin_status lin_folder_clear(const char *path, lin_error *err)
{
    int folder = open_folder(path);
    if (folder < 0) return errno == ENOENT ? LIN_OK : cannot_use(path, errno, err);
    int cause = lin_shelf_clear(folder);
    if (cause == 0) (void)unlinkat(folder, sightings_name, 0);
    close(folder);
    return cause == 0 ? LIN_OK
                      : lin_fail(err, LIN_ERR_IO, "cannot clear %s: %s", path, strerror(cause));
}
