/* simd.h: how a plain loop becomes a vector loop on whatever CPU runs it. */
#ifndef LIN_CPU_SIMD_H
#define LIN_CPU_SIMD_H

/* Compiles a static function once for each instruction set, and lets the loader pick. All of them
 * round alike. The loader picks before ThreadSanitizer has started, which that cannot survive. */
#if defined(__x86_64__) && defined(__gnu_linux__) && !defined(__SANITIZE_THREAD__)
#define LIN_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define LIN_VECTORISED
#endif

/* A loop that is copied into each caller, where its constant arguments fold away. */
#define LIN_SPECIALISED static inline __attribute__((always_inline))

/* Promises that no trip of the next loop touches a cell that another trip writes. */
#ifdef __clang__
#define LIN_INDEPENDENT
#else
#define LIN_INDEPENDENT _Pragma("GCC ivdep")
#endif

/* Marks a loop over a few lanes, which the compiler would unroll before it could vectorise it. */
#define LIN_ACROSS_LANES _Pragma("GCC unroll 4")

#endif
