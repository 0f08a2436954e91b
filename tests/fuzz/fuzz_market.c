/* fuzz_market.c: Matrix Market, and matrices and frames as lines of "row column value". */
#include "fuzz/data_files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const copies[] = {"mm", "text"};
    fuzz_data_file("data", copies, data, size);
    return 0;
}
