#include "cache/worth.h"

/* Bytes a second, and seconds. */
static const double bus_rate = 20e9, bus_latency = 12e-6;
static const double write_rate = 1e9, file_latency = 40e-6, new_file_latency = 100e-6;
static const double read_rate_of_a_thread = 3e9, most_read_rate = 30e9;

/* Work is modelled on the host, and a result that lies on the device would be made there. */
static const double device_speedup = 30;

static double seconds_on(lin_side side, double work)
{
    return side == LIN_DEVICE ? work / device_speedup : work;
}

static double seconds_to_read(double bytes, int threads)
{
    return file_latency + bytes / LIN_MIN(threads * read_rate_of_a_thread, most_read_rate);
}

bool lin_is_worth_moving_down(const lin_result *result, lin_side from)
{
    double bytes = (double)lin_value_bytes_held(result->value);
    double there_and_back = from == LIN_DEVICE
                                ? 2 * (bus_latency + bytes / bus_rate)
                                : file_latency + bytes / write_rate + seconds_to_read(bytes, 1);
    return seconds_on(lin_result_side(result), result->work) > there_and_back;
}

/* A script may compute any number of matrices, so each must repay its writing at one hit. */
bool lin_is_worth_saving_cells(lin_cells_worth cells, int threads)
{
    const double gain_in_doubt = 4;
    double writing = new_file_latency + cells.bytes / write_rate;
    return seconds_on(cells.side, cells.work) > (cells.is_doubtful ? gain_in_doubt : 1) * writing +
                                                    seconds_to_read(cells.bytes, threads);
}

bool lin_is_worth_saving(const lin_result *result, int threads)
{
    double bytes = (double)lin_value_bytes(result->value);
    double work = LIN_MAX(result->work, result->unsaved_work);
    lin_value_kind kind = result->value->kind;
    if ((kind == LIN_MATRIX || kind == LIN_SPARSE) && result->height > 0)
        return lin_is_worth_saving_cells(
            (lin_cells_worth){bytes, work, lin_result_side(result), result->is_doubtful}, threads);
    /* A run has few files, bins and forests, and a later one may not have the GPU. */
    return work > seconds_to_read(bytes, threads);
}
