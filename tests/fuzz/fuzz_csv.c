/* fuzz_csv.c: matrices and frames in csv files, with their options. */
#include "fuzz/data_files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const copies[] = {"csv", "binary"};
    fuzz_data_file("data.csv", copies, data, size);
    return 0;
}
