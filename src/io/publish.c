#include "io/publish.h"

#include "io/metadata.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A .mtd file beside the path and one beside its link's target, and a trace. */
enum { MOST_COMPANIONS = 3 };

typedef struct companions {
    lin_path paths[MOST_COMPANIONS];
    lin_output outputs[MOST_COMPANIONS];
    size_t count;
    bool sync; /* because the data do */
} companions;

static lin_status stage(companions *staged, const lin_path *path, const char *text, lin_error *err)
{
    staged->paths[staged->count] = *path;
    lin_output *output = &staged->outputs[staged->count];
    LIN_TRY(lin_output_open(staged->paths[staged->count++].text, LIN_REPLACE_FILE, output, err));
    output->syncs |= staged->sync && !output->stream;
    LIN_TRY(lin_output_write(output, text, strlen(text), err));
    return lin_output_finish(output, err);
}

static bool is_plain_file(const char *path)
{
    struct stat info;
    return lstat(path, &info) == 0 && S_ISREG(info.st_mode);
}

/* Data that were written through a link may have a .mtd file under their own name too. */
static lin_status find_metadata(const lin_output *data, lin_path paths[2], size_t *count,
                                lin_error *err)
{
    LIN_TRY(lin_metadata_path(data->path, &paths[0], err));
    LIN_TRY(lin_metadata_path(data->target.text, &paths[1], err));
    struct stat given, own;
    bool has_own = stat(paths[1].text, &own) == 0;
    bool same = has_own && stat(paths[0].text, &given) == 0 && given.st_dev == own.st_dev &&
                given.st_ino == own.st_ino;
    *count = has_own && !same ? 2 : 1;
    return LIN_OK;
}

/* Without `json`, an old .mtd file would lie. It is emptied with the commit, and then removed. */
static lin_status publish(lin_output *data, const char *json, const char *trace, companions *staged,
                          lin_error *err)
{
    lin_path metadata[2], lineage;
    size_t count;
    LIN_TRY(find_metadata(data, metadata, &count, err));
    for (size_t i = 0; i < count; i++)
        if (json || is_plain_file(metadata[i].text))
            LIN_TRY(stage(staged, &metadata[i], json ? json : "{}\n", err));
    if (trace) {
        LIN_TRY(lin_path_format(&lineage, err, "%.*s.lineage", lin_path_length(data->path),
                                data->path));
        LIN_TRY(stage(staged, &lineage, trace, err));
    }
    LIN_TRY(lin_output_commit_with(data, staged->outputs, staged->count, err));
    for (size_t i = 0; i < count && !json; i++)
        if (unlink(metadata[i].text) != 0 && errno != ENOENT)
            return lin_fail_system(err, "remove the outdated", metadata[i].text);
    return LIN_OK;
}

lin_status lin_publish(lin_output *data, const lin_spec *spec, const char *trace, lin_error *err)
{
    LIN_TRY(lin_output_finish(data, err));
    if (data->stream) return LIN_OK;
    bool has_metadata = spec->data_type == LIN_DATA_LIST || !lin_describes_itself(spec->format);
    lin_text json = {0};
    companions staged;
    staged.count = 0;
    staged.sync = data->syncs;
    lin_status status = has_metadata ? lin_metadata_text(spec, &json, err) : LIN_OK;
    if (status == LIN_OK) status = publish(data, json.data, trace, &staged, err);
    for (size_t i = 0; i < staged.count; i++)
        lin_output_close(&staged.outputs[i]);
    lin_text_free(&json);
    return status;
}
