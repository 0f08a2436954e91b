/* XGBoost's JSON and UBJSON, which are also Lineal's own. */
#include "fuzz/model_uses.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_model(data, size);
    return 0;
}
