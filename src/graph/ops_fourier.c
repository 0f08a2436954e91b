/* ops_fourier.c: discrete Fourier transforms. fourier.h has their kernels. */
#include "graph/fourier.h"
#include "graph/operators.h"

#include <inttypes.h>

static bool is_power_of_two(int64_t count)
{
    return count > 0 && (count & (count - 1)) == 0;
}

static lin_status shape_two_parts(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    lin_shape re = signature->inputs[0];
    if (lin_shape_cells(re) == 0)
        return lin_fail(err, LIN_ERR_SHAPE, "%s needs at least one cell, not %s",
                        signature->op->name, lin_describe_input(signature, 0).text);
    if (!lin_shape_covers(signature->inputs[1], re))
        return lin_fail(err, LIN_ERR_SHAPE,
                        "%s needs real and imaginary parts of one shape, not %s and %s",
                        signature->op->name, lin_describe_input(signature, 0).text,
                        lin_describe_input(signature, 1).text);
    out->rows = 2 * re.rows;
    out->cols = re.cols;
    return LIN_OK;
}

static lin_status shape_fourier(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    lin_shape re = signature->inputs[0];
    bool columns = signature->op->variant & LIN_FOURIER_COLUMNS;
    if (!is_power_of_two(re.cols) || (columns && !is_power_of_two(re.rows)))
        return lin_fail(err, LIN_ERR_SHAPE, "%s needs a power of two as its number of %s, not %s",
                        signature->op->name, is_power_of_two(re.cols) ? "rows" : "columns",
                        lin_describe_input(signature, 0).text);
    return shape_two_parts(signature, out, err);
}

static lin_status shape_stft(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    int64_t window = signature->params[0].integer, overlap = signature->params[1].integer;
    LIN_TRY(shape_two_parts(signature, out, err));
    if (!is_power_of_two(window) || window > LIN_MAX_EXTENT)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "stft: the window must be a power of two, not %" PRId64, window);
    if (overlap < 0 || overlap >= LIN_MIN(window, out->cols))
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "stft: the overlap must be from 0 to %" PRId64 ", not %" PRId64,
                        LIN_MIN(window, out->cols) - 1, overlap);
    out->cols = ((out->cols - overlap - 1) / (window - overlap) + 1) * window;
    return LIN_OK;
}

static lin_cost cost_fourier(const lin_signature *signature, lin_shape result)
{
    lin_cost cost = lin_cost_one_pass(signature, result);
    cost.cell_flops *= 40;
    return cost;
}

#define FOURIER(name, bits, doc)                                                                   \
    {                                                                                              \
        LIN_KERNEL_ROW(name, name, 2, NULL, shape_fourier, cost_fourier, "fourier", doc),          \
            .flags = LIN_OP_PURE, .variant = (bits)                                                \
    }

static const lin_op rows[] = {
    FOURIER("fft", LIN_FOURIER_COLUMNS,
            "The real and imaginary parts of the Fourier transform in two dimensions."),
    FOURIER("ifft", LIN_FOURIER_COLUMNS | LIN_FOURIER_INVERSE, "The inverse of `fft`."),
    FOURIER("fft_linearized", 0, "The real and imaginary parts of each row's Fourier transform."),
    FOURIER("ifft_linearized", LIN_FOURIER_INVERSE, "The inverse of `fft_linearized`."),
    {LIN_KERNEL_ROW("stft", "stft", 2, "ii", shape_stft, cost_fourier, "stft",
                    "The Fourier transforms of overlapping windows of each row, side by side."),
     .flags = LIN_OP_PURE},
};

lin_status lin_register_fourier(lin_registry *registry, lin_error *err)
{
    return lin_registry_add(registry, rows, LIN_COUNT(rows), err);
}
