/* bins_digest.h: the hash of a table's cells, which every device compiles.
 *
 * A row is four dot products of its cells' bits with odd factors that depend on the column. Zeros
 * add nothing, so a sparse row equals its dense form; a change of one cell always shows, and any
 * other goes unseen once in 2^124. Each product is scrambled with the row's number, and the rows
 * are added up, so they may come in any batches and be summed in any order.
 *
 *   kernel      job            result
 *   hash_rows   lin_hash_job   adds the rows to *digest; a device takes dense tables only */
#ifndef LIN_TREES_BINS_DIGEST_H
#define LIN_TREES_BINS_DIGEST_H

#include "trees/bins_jobs.h"

enum { LIN_DIGEST_LANES = 4 };

typedef struct lin_digest {
    uint64_t lanes[LIN_DIGEST_LANES];
} lin_digest;

/* A named category counts by its name, since each batch has its own codes. */
typedef struct lin_hash_job {
    lin_table table;
    int64_t first_row;          /* in the whole data set */
    const int64_t *name_starts; /* cols + 1 places in `names`; NULL if no column has any */
    const lin_key *names;       /* the hash of each, and of its column */
    bool rounded;               /* cells count as float32, which is all that trees see */
    bool exact;                 /* every bit of float64 cells counts, as scripts need */
    lin_digest *digest;
} lin_hash_job;

/* A cell as float32, and what that loses of a float64. */
typedef struct lin_cell_bits {
    uint32_t rounded, rest;
} lin_cell_bits;

/* One to one. */
LIN_PORTABLE uint64_t lin_digest_scramble(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

LIN_PORTABLE uint32_t lin_digest_factor(int64_t col, int lane)
{
    uint64_t pair = (uint64_t)(col * LIN_DIGEST_LANES + lane) / 2 + 1;
    return (uint32_t)(lin_digest_scramble(pair * UINT64_C(0x9E3779B97F4A7C15)) >> lane % 2 * 32) |
           1;
}

/* Both zeros are alike, and so are all NaNs. */
LIN_PORTABLE lin_cell_bits lin_bits_of_float(float value)
{
    lin_cell_bits bits = {0, 0};
    value += 0.0F;
    memcpy(&bits.rounded, &value, sizeof value);
    bits.rounded = isnan(value) ? UINT32_C(0x7FC00000) : bits.rounded;
    return bits;
}

LIN_PORTABLE lin_cell_bits lin_bits_of_double(double value)
{
    lin_cell_bits bits = lin_bits_of_float((float)value);
    double rounded = (float)value;
    uint64_t exact, near;
    memcpy(&exact, &value, sizeof exact);
    memcpy(&near, &rounded, sizeof near);
    uint64_t lost = isnan(value) ? 0 : exact - near;
    bits.rest = (uint32_t)(lost + (lost >> 32));
    return bits;
}

LIN_PORTABLE lin_cell_bits lin_halves_of_double(double value)
{
    lin_cell_bits bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* `index` is the cell's place in table.cells, or -1 for an absent one. */
LIN_PORTABLE void lin_digest_cell(const lin_hash_job *job, int64_t col, int64_t index,
                                  lin_digest *row)
{
    const lin_table *table = &job->table;
    const int64_t *starts = job->name_starts;
    if (starts && starts[col + 1] > starts[col]) {
        float code = index < 0 ? lin_absent_cell(table) : lin_training_cell(table, index);
        if (lin_is_code(code, (int32_t)(starts[col + 1] - starts[col]))) {
            row->lanes[0] += job->names[starts[col] + (int32_t)code].low;
            row->lanes[1] += job->names[starts[col] + (int32_t)code].high;
            return;
        }
    }
    if (index < 0) return;
    lin_cell_bits bits = table->type == LIN_FLOAT32
                             ? lin_bits_of_float(((const float *)table->cells)[index])
                             : lin_bits_of_double(((const double *)table->cells)[index]);
    if (job->rounded) bits.rest = 0;
    if (job->exact) bits = lin_halves_of_double(((const double *)table->cells)[index]);
    bits.rest += table->absent_missing; /* so that a stored 0 adds something */
    for (int lane = 0; lane < LIN_DIGEST_LANES; lane++)
        row->lanes[lane] +=
            (uint64_t)bits.rounded * lin_digest_factor(col, lane) +
            (uint64_t)bits.rest * lin_digest_factor(col, (lane + 1) % LIN_DIGEST_LANES);
}

LIN_PORTABLE void lin_digest_row(int64_t number, const lin_digest *row, lin_digest *sum)
{
    uint64_t salt = lin_digest_scramble((uint64_t)number + 1);
    for (int lane = 0; lane < LIN_DIGEST_LANES; lane++)
        sum->lanes[lane] += lin_digest_scramble(row->lanes[lane] + salt);
}

#endif
