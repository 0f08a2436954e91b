/* fuzz_libsvm.c: matrices in libsvm files. */
#include "fuzz/data_files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const copies[] = {"libsvm", "mm"};
    fuzz_data_file("data.libsvm", copies, data, size);
    return 0;
}
