/* Doubles to and from text, against Java's spellings and the C library's exact conversions. */
#include "base/number.h"
#include "base/powers_of_ten.h"

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { TRIALS = 100000 };

static uint64_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005 + 1442695040888963407;
    return *seed ^ *seed >> 29;
}

static double random_finite(uint64_t *seed)
{
    double value = NAN;
    while (!isfinite(value)) {
        uint64_t bits = next_random(seed);
        memcpy(&value, &bits, sizeof value);
    }
    return value;
}

static bool parse(const char *text, double *out)
{
    return lin_parse_double(text, text + strlen(text), out);
}

static void expect_parsed(const char *text, double want)
{
    double got = NAN;
    if (!parse(text, &got) || got != want || !signbit(got) != !signbit(want))
        fail_msg("%s was read as %a, not %a", text, got, want);
}

static void expect_parsed_like_libc(const char *text)
{
    expect_parsed(text, strtod(text, NULL));
}

static int significant_digits(const char *text)
{
    int count = 0, zeros = 0;
    for (text += strspn(text, "-0."); *text && *text != 'E'; text++) {
        if (*text == '.') continue;
        count++;
        zeros = *text == '0' ? zeros + 1 : 0;
    }
    return count - zeros;
}

static void expect_shortest_round_trip(double value)
{
    char text[LIN_NUMBER_TEXT_SIZE], other[64];
    size_t length = lin_format_double(value, text);
    assert_int_equal(length, strlen(text));
    if (strtod(text, NULL) != value) fail_msg("%a was written as %s", value, text);
    expect_parsed(text, value);

    int digits = significant_digits(text);
    if (digits <= 2) return;
    (void)snprintf(other, sizeof other, "%.*e", digits - 2, value);
    if (strtod(other, NULL) == value) fail_msg("%s is shorter than %s", other, text);
    (void)snprintf(other, sizeof other, "%.*e", digits - 1, value);
    if (strtod(other, NULL) == value && strtold(other, NULL) != strtold(text, NULL))
        fail_msg("%s is nearer than %s", other, text);
}

static void test_formats_as_java(void **state)
{
    (void)state;
    static const struct {
        double value;
        const char *text;
    } cases[] = {{0.0, "0.0"},
                 {-0.0, "-0.0"},
                 {3, "3.0"},
                 {-1200, "-1200.0"},
                 {12.5, "12.5"},
                 {0.1 + 0.2, "0.30000000000000004"},
                 {0.001, "0.001"},
                 {0.00099, "9.9E-4"},
                 {1e-4, "1.0E-4"},
                 {9999999, "9999999.0"},
                 {1e7, "1.0E7"},
                 {123456789.125, "1.23456789125E8"},
                 {1e23, "1.0E23"},
                 {DBL_MAX, "1.7976931348623157E308"},
                 {-DBL_MIN, "-2.2250738585072014E-308"},
                 {0x1p-1074, "4.9E-324"},
                 {0x1p-1073, "9.9E-324"},
                 {INFINITY, "Infinity"},
                 {-INFINITY, "-Infinity"},
                 {NAN, "NaN"},
                 {-NAN, "NaN"}};
    for (size_t i = 0; i < LIN_COUNT(cases); i++) {
        char text[LIN_NUMBER_TEXT_SIZE];
        lin_format_double(cases[i].value, text);
        assert_string_equal(text, cases[i].text);
    }
}

static void test_formats_the_shortest_text_that_reads_back(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < TRIALS; i++) {
        expect_shortest_round_trip(random_finite(&seed));
        expect_shortest_round_trip((double)(next_random(&seed) % 10000000) / 1000);
    }
    for (int exponent = -1074; exponent <= 1023; exponent++) {
        double power = ldexp(1, exponent);
        expect_shortest_round_trip(power);
        expect_shortest_round_trip(nextafter(power, 0));
        expect_shortest_round_trip(nextafter(power, INFINITY));
    }
}

static void test_parses_every_form_of_java(void **state)
{
    (void)state;
    expect_parsed("+1", 1);
    expect_parsed("-0", -0.0);
    expect_parsed("5.", 5);
    expect_parsed("-.5e+1", -5);
    expect_parsed("1.5d", 1.5);
    expect_parsed("2e1F", 20);
    expect_parsed("0x1.8p1", 3);
    expect_parsed("-0X.Fp-1d", -15.0 / 32);
    expect_parsed("-Infinity", -INFINITY);
    expect_parsed("1e99999999999999999999999", INFINITY);
    expect_parsed("1e-99999999999999999999999", 0);
    expect_parsed("0e999", 0);
    expect_parsed("0.000000000000000000000000000000", 0);
    expect_parsed("0.00000000000000000000000000000025", 2.5e-31);
    double value = 0;
    assert_true(parse("NaN", &value) && isnan(value));
}

static void test_refuses_what_is_not_a_number(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "",    "-",   ".",   "e5",   "1e",    "1e+",  " 1",  "1 ",        "1,5",      "1.2.3",
        "--1", "nan", "inf", "0x10", "0x.p1", "1e5x", "1dd", "Infinity1", "1234567:", "1234567/"};
    for (size_t i = 0; i < LIN_COUNT(texts); i++) {
        double value;
        if (parse(texts[i], &value)) fail_msg("\"%s\" was read as %g", texts[i], value);
    }
}

static void test_parses_with_exact_rounding(void **state)
{
    (void)state;
    static const char *const hard[] = {
        "9007199254740993",        "9007199254740995",        "9007199254740993.0000000000001",
        "1.7976931348623158e308",  "1.7976931348623159e308",  "2.2250738585072011e-308",
        "2.4703282292062327e-324", "2.4703282292062328e-324", "18446744073709551616"};
    for (size_t i = 0; i < LIN_COUNT(hard); i++)
        expect_parsed_like_libc(hard[i]);

    uint64_t seed = 2;
    char text[64];
    for (int i = 0; i < TRIALS; i++) {
        (void)snprintf(text, sizeof text, "%.*e", i % 25, random_finite(&seed));
        expect_parsed_like_libc(text);
        (void)snprintf(text, sizeof text, "%.*f", i % 25, (double)next_random(&seed) / 0x1p54);
        expect_parsed_like_libc(text);
    }
}

static void test_a_distant_digit_breaks_a_tie(void **state)
{
    (void)state;
    char text[1100];
    (void)snprintf(text, sizeof text, "9007199254740993.%01000d", 0);
    expect_parsed(text, 9007199254740992.0);
    (void)snprintf(text, sizeof text, "9007199254740993.%01000d", 1);
    expect_parsed(text, 9007199254740994.0);
}

static void test_parses_integers(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t value;
    } good[] = {{"0", 0},
                {"+7", 7},
                {"-0000000000000000000000012", -12},
                {"9223372036854775807", INT64_MAX},
                {"-9223372036854775808", INT64_MIN}};
    static const char *const bad[] = {"",
                                      "-",
                                      "1.0",
                                      "1e3",
                                      "9223372036854775808",
                                      "-9223372036854775809",
                                      "18446744073709551617"};
    int64_t value = 0;
    for (size_t i = 0; i < LIN_COUNT(good); i++) {
        assert_true(lin_parse_integer(good[i].text, strchr(good[i].text, '\0'), &value));
        assert_int_equal(value, good[i].value);
    }
    for (size_t i = 0; i < LIN_COUNT(bad); i++)
        assert_false(lin_parse_integer(bad[i], strchr(bad[i], '\0'), &value));
}

/* A number of 2560 bits, the least significant word first. */
enum { WORDS = 80 };

static void multiply_by_ten(uint32_t *words)
{
    uint64_t carry = 0;
    for (int i = 0; i < WORDS; i++) {
        carry += (uint64_t)words[i] * 10;
        words[i] = (uint32_t)carry;
        carry >>= 32;
    }
}

static void divide_by_ten(uint32_t *words)
{
    uint64_t rest = 0;
    for (int i = WORDS - 1; i >= 0; i--) {
        rest = rest << 32 | words[i];
        words[i] = (uint32_t)(rest / 10);
        rest %= 10;
    }
}

static void expect_power(int k, const uint32_t *words)
{
    unsigned __int128 leading = 0;
    for (int bit = 32 * WORDS - 1; leading >> 127 == 0; bit--)
        leading = leading << 1 | (words[bit / 32] >> bit % 32 & 1);
    assert_int_equal(lin_powers_of_ten[k - LIN_LEAST_POWER].high, (uint64_t)(leading >> 64));
    assert_int_equal(lin_powers_of_ten[k - LIN_LEAST_POWER].low, (uint64_t)leading);
}

static void test_the_table_holds_the_powers_of_ten(void **state)
{
    (void)state;
    uint32_t rising[WORDS] = {[WORDS / 2] = 1}, falling[WORDS] = {[WORDS / 2] = 1};
    for (int k = 0; k <= LIN_GREATEST_POWER; k++, multiply_by_ten(rising))
        expect_power(k, rising);
    for (int k = 0; k >= LIN_LEAST_POWER; k--, divide_by_ten(falling))
        expect_power(k, falling);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_formats_as_java),
        cmocka_unit_test(test_formats_the_shortest_text_that_reads_back),
        cmocka_unit_test(test_parses_every_form_of_java),
        cmocka_unit_test(test_refuses_what_is_not_a_number),
        cmocka_unit_test(test_parses_with_exact_rounding),
        cmocka_unit_test(test_a_distant_digit_breaks_a_tie),
        cmocka_unit_test(test_parses_integers),
        cmocka_unit_test(test_the_table_holds_the_powers_of_ten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
