/* LightGBM's text. */
#include "fuzz/model_uses.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > 0 && data[0] != '{') fuzz_model(data, size);
    return 0;
}
