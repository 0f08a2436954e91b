/* folder.h: results that outlive the process, in the folder of --cache-dir.
 *
 * Threads: any, and any number of processes.
 * Failure: an entry that cannot be read is a miss. One that cannot be written is skipped, with one
 *   warning for all. Results never depend on either. */
#ifndef LIN_CACHE_FOLDER_H
#define LIN_CACHE_FOLDER_H

#include "cache/pack.h"
#include "cache/result.h"
#include "cache/sightings.h"

typedef struct lin_folder lin_folder;

typedef struct lin_folder_settings {
    const char *path;
    size_t limit;
    /* Stands for the settings that decide how results are rounded. Computed matrices are shared
     * only by runs that agree in it. Not 0. */
    uint64_t rounding;
    lin_events *events;
    void (*warn)(void *user, const char *message);
    void *user;
} lin_folder_settings;

/* Makes the folder if need be. */
LIN_CHECKED lin_status lin_folder_open(const lin_folder_settings *settings, lin_folder **out,
                                       lin_error *err);
void lin_folder_close(lin_folder *folder);
/* Of the opaque values that can be read back, up to a NULL. Call it before the first load. */
void lin_folder_set_codecs(lin_folder *folder, const lin_codec *const *codecs);

/* On a hit, out->value is a new value. Most misses make no call to the system. */
bool lin_folder_load(lin_folder *folder, lin_key key, lin_destination to, lin_result *out);
/* Skips a result that later runs, with that many threads, would make as quickly as read it. */
void lin_folder_save(lin_folder *folder, lin_key key, const lin_result *result, int threads,
                     lin_position where);

/* Sightings that all runs share. A run must round a result as did the run that saved what was
 * derived from it. */
void lin_folder_note(lin_folder *folder, lin_key key, lin_sighting how);
bool lin_folder_recall(lin_folder *folder, lin_key key, lin_sighting *how);

typedef struct lin_folder_usage {
    size_t entries, bytes;
} lin_folder_usage;

/* These two take a folder that does not exist as empty. */
LIN_CHECKED lin_status lin_folder_measure(const char *path, lin_folder_usage *out, lin_error *err);
LIN_CHECKED lin_status lin_folder_clear(const char *path, lin_error *err);

#endif
