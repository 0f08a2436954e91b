#include "io/whole_file.h"

#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

lin_status lin_refuse_file_size(const char *path, size_t most, const char *kind, lin_error *err)
{
    return lin_fail(err, LIN_ERR_FORMAT, "%s is too large: %s may have at most %zu bytes", path,
                    kind, most);
}

/* A pipe or a device does not tell its size, and may have no end. */
static lin_status read_to_end(int descriptor, const char *path, size_t most, const char *kind,
                              lin_text *text, lin_error *err)
{
    struct stat about;
    if (fstat(descriptor, &about) == 0 && S_ISREG(about.st_mode) && (size_t)about.st_size > most)
        return lin_refuse_file_size(path, most, kind, err);
    char buffer[1 << 14];
    for (size_t left = most;;) {
        ssize_t size = read(descriptor, buffer, sizeof buffer);
        if (size == 0) return LIN_OK;
        if (size < 0 && errno == EINTR) continue;
        if (size < 0) return lin_fail_system(err, "read", path);
        if ((size_t)size > left) return lin_refuse_file_size(path, most, kind, err);
        left -= (size_t)size;
        lin_text_append(text, buffer, (size_t)size);
        if (text->failed)
            return lin_fail(err, LIN_ERR_MEMORY, "cannot read %s: out of memory", path);
    }
}

lin_status lin_read_file_within(const char *path, size_t most, const char *kind, lin_text *text,
                                lin_error *err)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return lin_fail_system(err, "read", path);
    lin_status status = read_to_end(descriptor, path, most, kind, text, err);
    close(descriptor);
    return status;
}

lin_status lin_read_whole_file(const char *path, lin_text *text, lin_error *err)
{
    return lin_read_file_within(path, SIZE_MAX, "a file", text, err);
}

lin_status lin_write_whole_file(const char *path, const char *bytes, size_t size, lin_error *err)
{
    lin_output output;
    lin_status status = lin_output_open(path, LIN_REPLACE_FILE, &output, err);
    if (status == LIN_OK) status = lin_output_write(&output, bytes, size, err);
    if (status == LIN_OK) status = lin_output_finish(&output, err);
    if (status == LIN_OK) status = lin_output_commit(&output, err);
    lin_output_close(&output);
    return status;
}
