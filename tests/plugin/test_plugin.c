/* test_plugin.c: the test device as a plug-in, for tests that run the program itself. */
#include "support/test_device.h"

#include <stdlib.h>

LIN_API lin_plugin_open_fn LIN_PLUGIN_OPEN;

/* TEST_DEVICE_LEFT is the bytes that another process leaves of it, from just after the start. */
lin_status LIN_PLUGIN_OPEN(int ordinal, lin_backend *out, lin_error *err)
{
    LIN_TRY(test_device_open(ordinal, out, err));
    const char *left = getenv("TEST_DEVICE_LEFT");
    test_device_controls *controls = test_device_controls_of(&out->device);
    if (left) controls->capacity = strtoull(left, NULL, 10);
    controls->library_bytes = 32 << 20;
    return LIN_OK;
}
