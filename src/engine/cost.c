#include "engine/cost.h"

/* One core of a current server, and an H100 until the real device has given its own rates. */
static const lin_rates core = {.bytes = 10e9, .cell_flops = 3e9, .product_flops = 35e9};
static const lin_rates usual_device = {.bytes = 2500e9, .cell_flops = 5e12, .product_flops = 40e12};

static const double host_bytes_limit = 80e9; /* a second, however many cores ask */
static const double host_call = 0.2e-6, host_serial_step = 1e-6;
static const double least_task = 40e-6;    /* worth waking a thread for */
static const double further_thread = 0.65; /* of the first: threads share cores and caches */
static const int64_t rows_of_a_folding_task = 64;
static const double device_launch = 5e-6, device_serial_step = 4e-6;
static const double transfer_latency = 12e-6, transfer_rate = 20e9, streaming_rate = 40e9;
static const double entry_seconds = 0.3e-6, first_touch_rate = 4e9, most_first_touch_rate = 40e9;

/* Memory and arithmetic overlap, so the slower of the two counts. */
static double seconds_at(lin_cost cost, lin_rates rates)
{
    double moving = cost.bytes / rates.bytes;
    double computing =
        cost.cell_flops / rates.cell_flops + cost.product_flops / rates.product_flops;
    return LIN_MAX(moving, computing);
}

double lin_host_seconds(lin_cost cost, int threads)
{
    double alone = seconds_at(cost, core);
    double cores = 1 + further_thread * (threads - 1);
    double shared = LIN_MAX(alone / cores, cost.bytes / host_bytes_limit);
    double serial = cost.serial_steps * host_serial_step;
    if (serial == 0) return host_call + LIN_MAX(shared, LIN_MIN(alone, least_task));
    /* A factorisation shares out each pivot's work by itself. */
    double tasks = cost.product_flops > 0 ? cost.serial_steps : 1;
    return host_call + LIN_MAX(shared + serial, LIN_MIN(alone, tasks * least_task));
}

double lin_host_fold_seconds(lin_cost cost, int64_t rows, int threads)
{
    return lin_host_seconds(cost, (int)LIN_MAX(LIN_MIN(rows / rows_of_a_folding_task, threads), 1));
}

double lin_device_seconds(lin_cost cost, lin_rates rates)
{
    return device_launch + seconds_at(cost, rates.bytes > 0 ? rates : usual_device) +
           cost.serial_steps * device_serial_step;
}

double lin_transfer_seconds(double bytes, int threads)
{
    double rate = LIN_MIN(transfer_rate, threads * core.bytes / 2);
    return bytes > 0 ? transfer_latency + bytes / rate : 0;
}

double lin_streaming_seconds(double bytes)
{
    return bytes / streaming_rate;
}

double lin_first_touch_seconds(double bytes, int threads)
{
    return bytes / LIN_MIN(threads * first_touch_rate, most_first_touch_rate);
}

double lin_parsing_seconds(double bytes, int threads)
{
    return lin_host_seconds((lin_cost){.cell_flops = 10 * bytes}, threads);
}

double lin_keeping_seconds(double bytes)
{
    return entry_seconds + bytes / first_touch_rate;
}
