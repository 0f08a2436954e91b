/* number.c: both directions scale by a 128-bit power of ten instead of using long arithmetic.
 * Formatting is Giulietti's Schubfach method, and parsing is Eisel and Lemire's. */
#include "base/number.h"

#include "base/number_scan.h"
#include "base/powers_of_ten.h"

#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned __int128 uint128;

/* A normal double is (2^52 + fraction) * 2^(biased exponent - EXPONENT_BIAS). */
enum { FRACTION_BITS = 52, EXPONENT_BIAS = 1075, GREATEST_BIASED_EXPONENT = 2046 };
#define LEADING_BIT (UINT64_C(1) << FRACTION_BITS)

/* digits * 10^exponent */
typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

/* These three are exact for every exponent that a double has. */
static int floor_log2_of_pow10(int k)
{
    return (k * 1741647) >> 19;
}

static int floor_log10_of_pow2(int k)
{
    return (k * 1262611) >> 22;
}

static int floor_log10_of_three_quarters_pow2(int k)
{
    return (k * 1262611 - 524031) >> 22;
}

static uint128 leading_bits_of_pow10(int k)
{
    lin_power_of_ten power = lin_powers_of_ten[k - LIN_LEAST_POWER];
    return (uint128)power.high << 64 | power.low;
}

/* The upper 128 of the product's 192 bits. */
static uint128 multiply_high(uint128 wide, uint64_t narrow)
{
    return (wide >> 64) * narrow + ((uint128)(uint64_t)wide * narrow >> 64);
}

/* ---- Formatting ---------------------------------------------------------------------------- */

/* The product's upper 64 bits, made odd if it is inexact, so that comparisons with even numbers
 * come out as they would for the exact product. */
static uint64_t multiply_to_odd(uint128 power, uint64_t factor)
{
    uint128 product = multiply_high(power, factor);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* Of the decimals that round to significand * 2^exponent, the shortest, and of those the nearest.
 * `lopsided` says that the double below is half as far away as the one above. */
static decimal shortest_decimal(uint64_t significand, int exponent, bool lopsided)
{
    /* In units of 10^k, the numbers that round to the value span at least 1 and less than 10. */
    int k = lopsided ? floor_log10_of_three_quarters_pow2(exponent) : floor_log10_of_pow2(exponent);
    int shift = exponent + floor_log2_of_pow10(-k) + 1;
    uint128 power = leading_bits_of_pow10(-k) + 1;

    /* All three are in quarters of that unit. A tie reads as the even neighbour. */
    uint64_t odd = significand & 1;
    uint64_t value = multiply_to_odd(power, 4 * significand << shift);
    uint64_t lowest = multiply_to_odd(power, (4 * significand - 2 + lopsided) << shift) + odd;
    uint64_t highest = multiply_to_odd(power, (4 * significand + 2) << shift) - odd;

    uint64_t units = value / 4, tens = units / 10;
    if (units >= 100) { /* two digits are always shown, so nothing is gained below that */
        if (lowest <= 40 * tens) return (decimal){tens, k + 1};
        if (40 * (tens + 1) <= highest) return (decimal){tens + 1, k + 1};
    }
    if (lowest > 4 * units) return (decimal){units + 1, k};
    if (4 * (units + 1) > highest) return (decimal){units, k};
    uint64_t midpoint = 4 * units + 2;
    bool round_up = value > midpoint || (value == midpoint && units % 2 == 1);
    return (decimal){units + round_up, k};
}

/* For a finite value above zero. The digits end in no zero. */
static decimal to_decimal(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t fraction = bits & (LEADING_BIT - 1);
    int biased = (int)(bits >> FRACTION_BITS);

    decimal number;
    if (value < 0x1p53 && value == (double)(int64_t)value) {
        number = (decimal){(uint64_t)value, 0};
    } else if (biased > 0) {
        number = shortest_decimal(LEADING_BIT | fraction, biased - EXPONENT_BIAS,
                                  fraction == 0 && biased > 1);
    } else if (fraction >= 3) {
        number = shortest_decimal(fraction, 1 - EXPONENT_BIAS, false);
    } else { /* the two least doubles would get a single digit */
        number = shortest_decimal(10 * fraction, 1 - EXPONENT_BIAS, false);
        number.exponent--;
    }
    while (number.digits % 10000 == 0)
        number = (decimal){number.digits / 10000, number.exponent + 4};
    while (number.digits % 10 == 0)
        number = (decimal){number.digits / 10, number.exponent + 1};
    return number;
}

/* Writes the digits so that they end at `end`, and returns where they begin. */
static char *put_digits_before(char *end, uint64_t number)
{
    for (; number >= 100; number /= 100) {
        unsigned pair = (unsigned)(number % 100);
        *--end = (char)('0' + pair % 10);
        *--end = (char)('0' + pair / 10);
    }
    *--end = (char)('0' + number % 10);
    if (number >= 10) *--end = (char)('0' + number / 10);
    return end;
}

/* Writes `whole` digits, a point, and the others. Zeros stand in for digits that are lacking. */
static char *put_with_point(char *out, const char *digits, int count, int whole)
{
    for (int i = 0; i < whole; i++)
        *out++ = (char)(i < count ? digits[i] : '0');
    if (whole <= 0) *out++ = '0';
    *out++ = '.';
    if (whole >= count) return stpcpy(out, "0");
    for (; whole < 0; whole++)
        *out++ = '0';
    return mempcpy(out, digits + whole, (size_t)(count - whole));
}

static char *put_decimal(char *out, decimal number)
{
    char buffer[20], *end = buffer + sizeof buffer;
    const char *digits = put_digits_before(end, number.digits);
    int count = (int)(end - digits);
    int magnitude = number.exponent + count - 1;
    if (magnitude >= -3 && magnitude < 7) return put_with_point(out, digits, count, magnitude + 1);

    out = put_with_point(out, digits, count, 1);
    *out++ = 'E';
    if (magnitude < 0) *out++ = '-';
    digits = put_digits_before(end, (uint64_t)abs(magnitude));
    return mempcpy(out, digits, (size_t)(end - digits));
}

size_t lin_format_double(double value, char text[LIN_NUMBER_TEXT_SIZE])
{
    char *out = text;
    if (signbit(value) && !isnan(value)) *out++ = '-';
    if (isnan(value))
        out = stpcpy(out, "NaN");
    else if (isinf(value))
        out = stpcpy(out, "Infinity");
    else if (value == 0)
        out = stpcpy(out, "0.0");
    else
        out = put_decimal(out, to_decimal(fabs(value)));
    *out = '\0';
    return (size_t)(out - text);
}

/* ---- Parsing ------------------------------------------------------------------------------- */

enum {
    WORD_DIGITS = 19,     /* as many as always fit in 64 bits */
    DECIDING_DIGITS = 768 /* no midpoint between two doubles has more */
};

static bool is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

static bool is_hex_digit(char c)
{
    return is_digit(c) || (unsigned char)((c | 0x20) - 'a') < 6;
}

static bool is_letter(const char *at, const char *end, char lower_case)
{
    return at < end && (*at | 0x20) == lower_case;
}

static bool is_word(const char *begin, const char *end, const char *word)
{
    return (size_t)(end - begin) == strlen(word) && memcmp(begin, word, strlen(word)) == 0;
}

/* Returns whether the sign is a minus. */
static bool take_sign(const char **at, const char *end)
{
    if (*at == end) return false;
    bool negative = **at == '-';
    *at += negative || **at == '+';
    return negative;
}

/* Appends a run of digits to *number, which wraps past WORD_DIGITS, and returns the run's end. */
static inline const char *take_digits(const char *at, const char *end, uint64_t *number)
{
    uint64_t sum = *number;
    for (; at < end && is_digit(*at); at++)
        sum = sum * 10 + (uint64_t)(*at - '0');
    *number = sum;
    return at;
}

/* The same, eight at a time, for runs that are often long. */
static inline const char *take_many_digits(const char *at, const char *end, uint64_t *number)
{
    for (uint64_t word; end - at >= 8; at += 8) {
        memcpy(&word, at, 8);
        word = le64toh(word) - 0x3030303030303030;
        if ((word | (word + 0x7676767676767676)) & 0x8080808080808080) break;
        /* Eight digits become four pairs, then two fours, then one number. */
        word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
        word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
        *number = *number * 100000000 + (uint32_t)(word * 10000 + (word >> 32));
    }
    return take_digits(at, end, number);
}

/* Adds the exponent that `marker` introduces, if there is one, and returns its end. */
static inline const char *take_exponent(const char *begin, const char *end, char marker,
                                        int64_t *exponent)
{
    if (!is_letter(begin, end, marker)) return begin;
    const char *at = begin + 1;
    bool negative = take_sign(&at, end);
    if (at == end || !is_digit(*at)) return begin;
    int64_t size = 0;
    for (; at < end && is_digit(*at); at++)
        if (size < INT64_MAX / 100) size = size * 10 + (*at - '0');
    *exponent += negative ? -size : size;
    return at;
}

/* digits * 10^exponent, unless it is subnormal, too large, or too near a tie for 128 bits. */
static bool convert_quickly(uint64_t digits, int64_t exponent, double *out)
{
    if (digits == 0 || exponent < LIN_LEAST_POWER || exponent > LIN_GREATEST_POWER) return false;
    int zeros = __builtin_clzll(digits);
    uint128 product = multiply_high(leading_bits_of_pow10((int)exponent), digits << zeros);
    int dropped = 74 + (int)(product >> 127);
    uint128 half = (uint128)1 << (dropped - 1), rest = product & (2 * half - 1);
    if (half - rest <= 2) return false; /* the product may be short by up to 2 */

    int biased = floor_log2_of_pow10((int)exponent) - 63 - zeros + dropped + EXPONENT_BIAS;
    if (biased < 1 || biased > GREATEST_BIASED_EXPONENT) return false;
    /* A carry out of the significand steps the exponent, as it should. */
    uint64_t significand = (uint64_t)(product >> dropped) + (rest > half);
    uint64_t bits = ((uint64_t)(biased - 1) << FRACTION_BITS) + significand;
    memcpy(out, &bits, sizeof bits);
    return true;
}

/* Where both operands are exact as doubles, one division rounds correctly. */
static bool convert_by_division(uint64_t digits, int64_t exponent, double *out)
{
    static const double exact_powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                          1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                          1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (digits > 2 * LEADING_BIT || exponent > 0 || exponent < -22) return false;
    *out = (double)digits / exact_powers[-exponent];
    return true;
}

/* The digits of a number without its point and leading zeros, cut to those that can matter. */
typedef struct digit_string {
    char digits[DECIDING_DIGITS + 1];
    int count;
    int64_t dropped;
} digit_string;

static void collect_digits(const char *at, const char *end, digit_string *out)
{
    out->count = 0;
    out->dropped = 0;
    for (; at < end; at++) {
        if (*at == '.' || (*at == '0' && out->count == 0)) continue;
        if (out->count <= DECIDING_DIGITS) {
            out->digits[out->count++] = *at;
        } else {
            out->dropped++;
            if (*at != '0') out->digits[DECIDING_DIGITS] = '1'; /* enough to break a tie */
        }
    }
}

/* The C library rounds exactly, and text without a point means the same in every locale. */
static double convert_exactly(const digit_string *number, bool hex, int64_t exponent)
{
    char text[sizeof number->digits + 32];
    (void)snprintf(text, sizeof text, hex ? "0x0%.*sp%" PRId64 : "0%.*se%" PRId64, number->count,
                   number->digits, exponent);
    return strtod(text, NULL);
}

/* Not inlined, so that the common case does without its large frame. */
__attribute__((noinline)) static double convert_long_decimal(const char *begin, const char *end,
                                                             int64_t exponent)
{
    digit_string number;
    collect_digits(begin, end, &number);
    exponent += number.dropped;

    /* The leading digits bracket the value, and both ends nearly always round alike. */
    int kept = LIN_MIN(number.count, WORD_DIGITS);
    uint64_t leading = 0;
    take_many_digits(number.digits, number.digits + kept, &leading);
    double below, above;
    if (convert_quickly(leading, exponent + number.count - kept, &below) &&
        convert_quickly(leading + (kept < number.count), exponent + number.count - kept, &above) &&
        below == above)
        return below;
    return convert_exactly(&number, false, exponent);
}

const char *lin_scan_decimal(const char *begin, const char *end, double *out)
{
    bool negative = take_sign(&begin, end);
    uint64_t digits = 0;
    const char *at = take_digits(begin, end, &digits);
    int64_t count = at - begin, exponent = 0;
    if (at < end && *at == '.') {
        const char *fraction = at + 1;
        at = take_many_digits(fraction, end, &digits);
        exponent = fraction - at;
        count += at - fraction;
    }
    if (count == 0) return NULL;
    const char *stop = take_exponent(at, end, 'e', &exponent);

    for (const char *zero = begin; count > WORD_DIGITS && (*zero == '0' || *zero == '.'); zero++)
        count -= *zero == '0';
    double size;
    if (count > WORD_DIGITS ||
        !(convert_by_division(digits, exponent, &size) || convert_quickly(digits, exponent, &size)))
        size = convert_long_decimal(begin, at, exponent);
    *out = negative ? -size : size;
    return stop;
}

/* The same for the form 0x1.8p3, without a sign. */
static const char *scan_hexadecimal(const char *begin, const char *end, double *out)
{
    if (!is_letter(begin + (begin < end), end, 'x') || *begin != '0') return NULL;
    const char *digits = begin + 2, *at = digits, *point = NULL;
    for (; at < end && (is_hex_digit(*at) || (*at == '.' && !point)); at++)
        if (*at == '.') point = at;
    int64_t exponent = point ? -4 * (at - point - 1) : 0;
    const char *stop = take_exponent(at, end, 'p', &exponent);
    if (at - digits == (point != NULL) || stop == at) return NULL;

    digit_string number;
    collect_digits(digits, at, &number);
    *out = convert_exactly(&number, true, exponent + 4 * number.dropped);
    return stop;
}

/* Java lets a number end in the letter of its type. */
static bool ends_number(const char *at, const char *end)
{
    return at &&
           (at == end || (at + 1 == end && (is_letter(at, end, 'd') || is_letter(at, end, 'f'))));
}

static bool parse_other_forms(const char *begin, const char *end, double *out)
{
    bool negative = take_sign(&begin, end);
    double size = INFINITY;
    if (is_word(begin, end, "NaN"))
        *out = NAN;
    else if (is_word(begin, end, "Infinity") ||
             ends_number(scan_hexadecimal(begin, end, &size), end))
        *out = negative ? -size : size;
    else
        return false;
    return true;
}

bool lin_parse_double(const char *begin, const char *end, double *out)
{
    double value;
    if (!ends_number(lin_scan_decimal(begin, end, &value), end))
        return parse_other_forms(begin, end, out);
    *out = value;
    return true;
}

bool lin_parse_integer(const char *begin, const char *end, int64_t *out)
{
    bool negative = take_sign(&begin, end);
    while (end - begin > 1 && *begin == '0')
        begin++;
    uint64_t size = 0;
    if (begin == end || end - begin > WORD_DIGITS || take_digits(begin, end, &size) != end)
        return false;
    if (size > (uint64_t)INT64_MAX + negative) return false;
    *out = (int64_t)(negative ? -size : size);
    return true;
}
