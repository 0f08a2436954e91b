/* fuzz_binary.c: matrices and frames in SystemDS's binary format, and NumPy's arrays. */
#include "fuzz/data_files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const copies[] = {"binary", "npy"};
    fuzz_data_file("data", copies, data, size);
    return 0;
}
