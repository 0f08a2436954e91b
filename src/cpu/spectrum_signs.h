/* spectrum_signs.h: gives eigenvectors and singular vectors the signs that SystemDS gives them.
 *
 * There a sign falls out of a long series of rotations, which cost n^3 and which LAPACK avoids.
 * Making the same rotations on one probe, and not on a whole basis, costs n^2. It yields the
 * probe's product with each of SystemDS's vectors, and so tells which of LAPACK's point the other
 * way. Vectors that share a value may differ by more than a sign, and are then left as they are. */
#ifndef LIN_CPU_SPECTRUM_SIGNS_H
#define LIN_CPU_SPECTRUM_SIGNS_H

#include <stdbool.h>
#include <stdint.h>

/* A matrix of two or three diagonals, as LAPACK's reflections leave it. Each array has `size`
 * cells. */
typedef struct lin_band {
    int size;
    double *diagonal, *beside;
} lin_band;

/* Both destroy the band. `products` follow the values: eigenvalues rise, singular values fall.
 * The `tau` arrays are those of dsytrd and dgebrd, the latter on a matrix with `rows` rows. */
void lin_probe_eigenvectors(lin_band band, const double *tau, double *products);
void lin_probe_right_vectors(lin_band band, int rows, const double *left_tau,
                             const double *right_tau, double *products);

/* Whether the band's vector, whose cells are `step` apart, is the opposite of the one probed. */
bool lin_opposes_probe(const double *vector, int64_t step, int size, double product);

#endif
