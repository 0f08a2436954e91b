/* fourier.h: the kernels of discrete Fourier transforms, whose lengths are powers of two.
 *
 *   kernel   inputs  variant            params           result
 *   fourier  re, im  LIN_FOURIER_ bits                   the real part above the imaginary
 *   stft     re, im                     window, overlap  the same, for each row's windows in turn
 *
 * `im` may be a single cell. A window that passes the end of its row is filled with zeros. */
#ifndef LIN_GRAPH_FOURIER_H
#define LIN_GRAPH_FOURIER_H

enum {
    LIN_FOURIER_INVERSE = 1 << 0,
    LIN_FOURIER_COLUMNS = 1 << 1 /* as well as rows */
};

#endif
