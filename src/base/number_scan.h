/* number_scan.h: for readers that find the end of a field by parsing it. */
#ifndef LIN_BASE_NUMBER_SCAN_H
#define LIN_BASE_NUMBER_SCAN_H

/* Parses the decimal number, such as -1.5e3, with which [begin, end) starts.
 * Returns where it stops, or NULL if there is none. */
const char *lin_scan_decimal(const char *begin, const char *end, double *out);

#endif
