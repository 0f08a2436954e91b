/* foreign.h: columns as other libraries store them, and the job that makes a table of them.
 *
 *   kernel          job               result
 *   convert_cells   lin_convert_job   dense rows without gaps; addresses are the kernel's side's */
#ifndef LIN_DATA_FOREIGN_H
#define LIN_DATA_FOREIGN_H

#include "base/portable.h"
#include "data/table.h"
#include "lineal/dataset.h"

#include <math.h>
#include <string.h>

/* Two more than lin_element has: a bit for each cell, and 128-bit integers over a divisor. */
enum { LIN_ELEMENT_BIT = LIN_ELEMENT_UINT64 + 1, LIN_ELEMENT_DECIMAL };

typedef struct lin_foreign_column {
    const char *cells;
    int element;
    int64_t row_bytes;
    const uint8_t *missing; /* a byte for each row, or NULL */
    const uint8_t *present; /* a bit for each row, or NULL */
    int64_t first_bit;      /* of `present`, and of cells that are bits */
    double divisor;
} lin_foreign_column;

typedef struct lin_convert_job {
    const lin_foreign_column *columns;
    int64_t rows, cols;
    lin_cell_type type;
    void *cells;
    uint32_t *inexact; /* is set if float32 would round a cell; the others may then be left out */
} lin_convert_job;

LIN_PORTABLE bool lin_bit_at(const void *bits, int64_t index)
{
    return ((const uint8_t *)bits)[index >> 3] >> (index & 7) & 1;
}

LIN_PORTABLE float lin_float_of_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

LIN_PORTABLE float lin_float_of_half(uint32_t half)
{
    uint32_t sign = half >> 15 << 31, rest = (half & 0x7FFF) << 13;
    if ((half & 0x7C00) == 0x7C00) return lin_float_of_bits(sign | rest | 0x7F800000);
    return lin_float_of_bits(sign | rest) * 0x1p112F;
}

/* Cells need not be aligned. */
#define LIN_READ_AS(type, expression)                                                              \
    do {                                                                                           \
        type cell;                                                                                 \
        memcpy(&cell, at, sizeof cell);                                                            \
        return (double)(expression);                                                               \
    } while (0)

/* `element` is the column's, given apart so that a caller can make it a constant. */
LIN_PORTABLE double lin_foreign_cell(const lin_foreign_column *column, int element, int64_t row)
{
    if (column->missing && column->missing[row]) return NAN;
    if (column->present && !lin_bit_at(column->present, column->first_bit + row)) return NAN;
    const char *at = column->cells + row * column->row_bytes;
    switch (element) {
    case LIN_ELEMENT_FLOAT32: LIN_READ_AS(float, cell);
    case LIN_ELEMENT_FLOAT64: LIN_READ_AS(double, cell);
    case LIN_ELEMENT_FLOAT16: LIN_READ_AS(uint16_t, lin_float_of_half(cell));
    case LIN_ELEMENT_BFLOAT16: LIN_READ_AS(uint16_t, lin_float_of_bits((uint32_t)cell << 16));
    case LIN_ELEMENT_BOOL: LIN_READ_AS(uint8_t, cell != 0);
    case LIN_ELEMENT_INT8: LIN_READ_AS(int8_t, cell);
    case LIN_ELEMENT_INT16: LIN_READ_AS(int16_t, cell);
    case LIN_ELEMENT_INT32: LIN_READ_AS(int32_t, cell);
    case LIN_ELEMENT_INT64: LIN_READ_AS(int64_t, cell);
    case LIN_ELEMENT_UINT8: LIN_READ_AS(uint8_t, cell);
    case LIN_ELEMENT_UINT16: LIN_READ_AS(uint16_t, cell);
    case LIN_ELEMENT_UINT32: LIN_READ_AS(uint32_t, cell);
    case LIN_ELEMENT_UINT64: LIN_READ_AS(uint64_t, cell);
    case LIN_ELEMENT_DECIMAL: LIN_READ_AS(__int128, (double)cell / column->divisor);
    default: return lin_bit_at(column->cells, column->first_bit + row);
    }
}

/* Returns whether the cell was rounded. */
LIN_PORTABLE bool lin_store_converted(const lin_convert_job *job, int64_t index, double value)
{
    if (job->type == LIN_FLOAT64) {
        ((double *)job->cells)[index] = value;
        return false;
    }
    ((float *)job->cells)[index] = (float)value;
    return ((float)value != value) & !isnan(value);
}

#endif
