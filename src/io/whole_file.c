#include "io/whole_file.h"

#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static lin_status read_to_end(int descriptor, const char *path, lin_text *text, lin_error *err)
{
    char buffer[1 << 16];
    for (;;) {
        ssize_t size = read(descriptor, buffer, sizeof buffer);
        if (size == 0) return LIN_OK;
        if (size < 0 && errno == EINTR) continue;
        if (size < 0) return lin_fail_system(err, "read", path);
        lin_text_append(text, buffer, (size_t)size);
        if (text->failed)
            return lin_fail(err, LIN_ERR_MEMORY, "cannot read %s: out of memory", path);
    }
}

lin_status lin_read_whole_file(const char *path, lin_text *text, lin_error *err)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return lin_fail_system(err, "read", path);
    lin_status status = read_to_end(descriptor, path, text, err);
    close(descriptor);
    return status;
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
