/* fortran_runtime.c: all that the wheel's LAPACK needs of libgfortran, which cannot be linked
 * statically into a shared library. */
#include <stddef.h>
#include <string.h>

void concat_string(size_t length, char *out, size_t left_length, const char *left,
                   size_t right_length, const char *right) __asm__("_gfortran_concat_string");

/* Fortran's `out = left // right`, which cuts the result to `length` or pads it with spaces. */
void concat_string(size_t length, char *out, size_t left_length, const char *left,
                   size_t right_length, const char *right)
{
    size_t first = left_length < length ? left_length : length;
    size_t second = right_length < length - first ? right_length : length - first;
    memcpy(out, left, first);
    memcpy(out + first, right, second);
    memset(out + first + second, ' ', length - first - second);
}
