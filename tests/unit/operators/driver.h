/* driver.h: runs a trial through an engine, as a front end would. */
#ifndef LIN_TESTS_OPERATORS_DRIVER_H
#define LIN_TESTS_OPERATORS_DRIVER_H

#include "engine/run.h"
#include "trial.h"

typedef struct driver {
    lin_engine *engine;
    lin_run *run;
    size_t operator_count; /* the registry's first rows; those after them are the driver's own */
} driver;

/* Starts the device too, unless the settings rule it out. Close the driver even after a failure. */
LIN_CHECKED lin_status driver_open(driver *self, lin_settings settings,
                                   lin_plugin_open_fn *open_device, lin_error *err);
void driver_close(driver *self);

/* How many operators have run on the device so far. */
uint64_t driver_device_operators(const driver *self);

/* Gives the result as a new matrix. With `keep_inputs` it also fails if the operator changed one;
 * without, the engine is free to overwrite them. */
LIN_CHECKED lin_status driver_run(driver *self, const lin_op *op, const trial *plan,
                                  const matrix *inputs, bool keep_inputs, matrix *out,
                                  lin_error *err);

#endif
