/* portable.h: marks the arithmetic that C and CUDA both compile. */
#ifndef LIN_BASE_PORTABLE_H
#define LIN_BASE_PORTABLE_H

#ifdef __CUDACC__
#define LIN_PORTABLE static __host__ __device__ __forceinline__
#else
#define LIN_PORTABLE static inline __attribute__((always_inline, unused))
#endif

#endif
