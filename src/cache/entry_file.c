#include "cache/entry_file.h"

#include "base/descriptor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LARGE_BYTES = 4 << 20 }; /* worth keeping a descriptor open for */

typedef struct header {
    char magic[8];
    uint32_t format, height;
    lin_key key, content;
    uint64_t rounding; /* 0 for a result that is the same under all settings */
    double work;
    uint64_t description_bytes;
} header;

static const char magic[8] = "LINEALCE";

size_t lin_entry_file_bytes(const lin_packer *packed)
{
    return sizeof(header) + packed->description.length + packed->bulk_bytes + LIN_SEAL_BYTES;
}

int lin_entry_file_write(const lin_entry_file *file, const lin_result *result,
                         const lin_packer *packed)
{
    header head = {.format = LIN_ENTRY_FORMAT,
                   .height = result->height,
                   .key = file->key,
                   .content = result->content,
                   .rounding = packed->has_cells && result->height > 0 ? file->rounding : 0,
                   .work = result->work,
                   .description_bytes = packed->description.length};
    memcpy(head.magic, magic, sizeof magic);
    lin_sealer out = {.descriptor = file->descriptor};
    lin_seal_bytes(&out, &head, sizeof head);
    lin_seal_bytes(&out, packed->description.data, packed->description.length);
    lin_packer_write_bulk(packed, &out);
    return lin_seal_finish(&out);
}

static bool read_header(const lin_entry_file *file, header *head, size_t *file_bytes)
{
    struct stat status;
    if (fstat(file->descriptor, &status) != 0 || !S_ISREG(status.st_mode) ||
        lin_read_at(NULL, file->descriptor, 0, head, sizeof *head) != 0)
        return false;
    *file_bytes = (size_t)status.st_size;
    return memcmp(head->magic, magic, sizeof magic) == 0 && head->format == LIN_ENTRY_FORMAT &&
           lin_key_equal(head->key, file->key) &&
           (head->rounding == 0 || head->rounding == file->rounding) && isfinite(head->work) &&
           *file_bytes >= sizeof *head + LIN_SEAL_BYTES &&
           head->description_bytes <= *file_bytes - sizeof *head - LIN_SEAL_BYTES;
}

static lin_value *unpack_all(const lin_entry_file *file, lin_unpacker *from)
{
    if (from->bulk_end - from->bulk_next >= LARGE_BYTES)
        from->lasting = lin_spill_adopt(from->descriptor, file->folder);
    lin_value *value = lin_unpack_value(from);
    lin_spill_let_go(from->lasting);
    if (from->next == from->end && from->bulk_next == from->bulk_end) return value;
    lin_value_release(value);
    return NULL;
}

bool lin_entry_file_read(const lin_entry_file *file, lin_destination to,
                         const lin_codec *const *codecs, lin_result *out)
{
    header head;
    size_t file_bytes = 0;
    if (!read_header(file, &head, &file_bytes) ||
        !lin_seal_holds(file->descriptor, file_bytes, to.threads))
        return false;
    char *description = malloc(head.description_bytes + 1);
    lin_value *value = NULL;
    if (description &&
        lin_read_at(NULL, file->descriptor, sizeof head, description, head.description_bytes) == 0)
        value = unpack_all(file, &(lin_unpacker){.next = description,
                                                 .end = description + head.description_bytes,
                                                 .descriptor = file->descriptor,
                                                 .bulk_next = sizeof head + head.description_bytes,
                                                 .bulk_end = file_bytes - LIN_SEAL_BYTES,
                                                 .to = to,
                                                 .codecs = codecs});
    free(description);
    if (!value) return false;
    *out = (lin_result){
        .value = value, .work = head.work, .height = head.height, .content = head.content};
    return true;
}
