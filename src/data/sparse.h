/* sparse.h: matrices that store their non-zeros alone, row by row (CSR).
 *
 * Such a matrix is a value of its own kind, LIN_SPARSE, in one buffer. It has no blocks, and
 * lin_value_pin refuses it. Columns ascend within a row, and no zero of either sign is stored, so
 * equal matrices are equal bytes. builder.h makes them. */
#ifndef LIN_DATA_SPARSE_H
#define LIN_DATA_SPARSE_H

#include "data/csr.h"
#include "data/value.h"

/* Smaller matrices stay dense, where work on them is fused. */
enum { LIN_LEAST_SPARSE_CELLS = 1 << 16 };

static inline double lin_sparse_bytes(int64_t rows, double nonzeros)
{
    return (double)(rows + 1) * sizeof(int64_t) + nonzeros * (sizeof(double) + sizeof(int32_t));
}

/* A non-zero costs about as much work as eight cells of a dense matrix. */
static inline bool lin_is_worth_sparse(int64_t rows, int64_t cols, double nonzeros)
{
    const double least_saving = 8;
    double cells = (double)rows * (double)cols;
    return cells >= LIN_LEAST_SPARSE_CELLS &&
           least_saving * lin_sparse_bytes(rows, nonzeros) <= cells * sizeof(double);
}

/* A sparse matrix is pinned whole, and the host's budget must hold two operands and a result. */
enum { LIN_SPARSE_AT_ONCE = 3 };
bool lin_sparse_fits(lin_memory *memory, double bytes);
LIN_CHECKED lin_status lin_sparse_check_room(lin_memory *memory, int64_t rows, int64_t cols,
                                             double nonzeros, lin_error *err);

/* Retains the buffer, which has lin_sparse_bytes. */
LIN_CHECKED lin_status lin_sparse_of_buffer(lin_buffer *buffer, int64_t rows, int64_t cols,
                                            int64_t nonzeros, lin_value **out, lin_error *err);
/* To be filled through lin_sparse_pin. */
LIN_CHECKED lin_status lin_sparse_new(lin_memory *memory, int64_t rows, int64_t cols,
                                      int64_t nonzeros, lin_position origin, lin_value **out,
                                      lin_error *err);

LIN_CHECKED lin_status lin_sparse_pin(const lin_value *matrix, lin_side side, lin_access access,
                                      lin_csr *out, lin_error *err);
void lin_sparse_unpin(const lin_value *matrix, lin_side side);

/* Whether rows from outside keep the promises above. */
bool lin_csr_is_valid(const lin_csr *csr);

#endif
