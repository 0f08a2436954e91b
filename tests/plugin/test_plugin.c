/* test_plugin.c: the test device as a plug-in, for tests that run the program itself. */
#include "support/test_device.h"

LIN_API lin_plugin_open_fn LIN_PLUGIN_OPEN;

lin_status LIN_PLUGIN_OPEN(int ordinal, lin_backend *out, lin_error *err)
{
    return test_device_open(ordinal, out, err);
}
