#include "io/dates.h"

#include <math.h>
#include <strings.h>
#include <time.h>

enum { SHORTEST_DATE = 6, LONGEST_DATE = 64, MOST_DIGITS = 9, LONGEST_GAP = 3, ABBREVIATION = 3 };
enum { FIRST_SHORT_YEAR = 69, DAYS_BEFORE_1970 = 719162 };

static const char *const months[] = {"January",  "February", "March",  "April",     "May",
                                     "June",     "July",     "August", "September", "October",
                                     "November", "December", NULL};
static const char *const weekdays[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                       "Friday", "Saturday", "Sunday",    NULL};

/* ---- Each of these takes something off *rest, or leaves that as it is ---------------------- */

static bool take_one_of(lin_span *rest, const char *characters)
{
    bool found = !lin_span_is_empty(*rest) && *rest->begin && strchr(characters, *rest->begin);
    rest->begin += found;
    return found;
}

static bool take_text(lin_span *rest, const char *text)
{
    size_t length = strlen(text);
    bool found = lin_span_length(*rest) >= length &&
                 lin_span_spells((lin_span){rest->begin, rest->begin + length}, text);
    if (found) rest->begin += length;
    return found;
}

/* Gives the number of digits. */
static int take_number(lin_span *rest, int *value)
{
    int digits = 0;
    for (*value = 0; digits < MOST_DIGITS && !lin_span_is_empty(*rest) && *rest->begin >= '0' &&
                     *rest->begin <= '9';
         digits++)
        *value = *value * 10 + (*rest->begin++ - '0');
    return digits;
}

/* Gives the place of a name, whole or cut short, counting from 1; or 0. */
static int take_name(lin_span *rest, const char *const *names)
{
    const char *end = rest->begin;
    while (end < rest->end && (*end | ' ') >= 'a' && (*end | ' ') <= 'z')
        end++;
    size_t length = (size_t)(end - rest->begin);
    for (int i = 0; length >= ABBREVIATION && names[i]; i++)
        if ((*names[i] | ' ') == (*rest->begin | ' ') &&
            strncasecmp(rest->begin, names[i], length) == 0) {
            rest->begin = end;
            return i + 1;
        }
    return 0;
}

static lin_span take_gap(lin_span *rest)
{
    const char *begin = rest->begin;
    while (rest->begin - begin < LONGEST_GAP && take_one_of(rest, " ,./-")) {
    }
    return (lin_span){begin, rest->begin};
}

/* ---- The day ------------------------------------------------------------------------------- */

typedef struct date_part {
    int value, digits; /* a month's name has none */
} date_part;

static bool take_part(lin_span *rest, date_part *out)
{
    out->digits = take_number(rest, &out->value);
    if (out->digits == 0) return (out->value = take_name(rest, months)) > 0;
    if (out->digits <= 2 && !lin_span_is_empty(*rest) && *rest->begin > '9')
        (void)(take_text(rest, "st") || take_text(rest, "nd") || take_text(rest, "rd") ||
               take_text(rest, "th"));
    return true;
}

static double midnight_of(date_part year, date_part month, date_part day)
{
    static const int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    if (year.digits == 2)
        year.value += year.value < FIRST_SHORT_YEAR ? 2000 : 1900;
    else if (year.digits != 4)
        return NAN;
    if (year.value < 1 || month.digits > 2 || month.value < 1 || month.value > 12 ||
        day.digits == 0 || day.digits > 2 || day.value < 1)
        return NAN;
    bool leap = year.value % 4 == 0 && (year.value % 100 != 0 || year.value % 400 == 0);
    int in_year = days_before[month.value - 1] + (leap && month.value > 2) + day.value;
    if (in_year > days_before[month.value] + (leap && month.value >= 2)) return NAN;
    int past = year.value - 1, leap_days = past / 4 - past / 100 + past / 400;
    return (double)(past * 365 + leap_days + in_year - 1 - DAYS_BEFORE_1970) * LIN_DAY_SECONDS;
}

/* Three numbers make a date only with the same mark twice, and not as a version such as 1.2.10. */
static bool joins_numbers(const date_part *parts, lin_span gap, lin_span other_gap)
{
    size_t length = lin_span_length(gap);
    if (length == 0 || !strchr("-/.", *gap.begin) || length != lin_span_length(other_gap) ||
        memcmp(gap.begin, other_gap.begin, length) != 0)
        return false;
    return *gap.begin != '.' || parts[0].digits == 4 || parts[2].digits == 4 ||
           parts[0].digits + parts[1].digits == 4;
}

/* day: [weekday] (year month day | day month year | month day year) */
static bool take_day(lin_span *rest, lin_date *out)
{
    date_part parts[3];
    if (take_name(rest, weekdays)) take_gap(rest);
    if (!take_part(rest, &parts[0])) return false;
    lin_span gap = take_gap(rest);
    if (!take_part(rest, &parts[1])) return false;
    lin_span other_gap = take_gap(rest);
    if (!take_part(rest, &parts[2])) return false;
    bool named = parts[0].digits == 0 || parts[1].digits == 0;
    if (!named && !joins_numbers(parts, gap, other_gap)) return false;

    *out = (lin_date){midnight_of(parts[2], parts[1], parts[0]),
                      midnight_of(parts[2], parts[0], parts[1]), parts[2].digits == 2};
    if (parts[0].digits == 4) {
        double midnight = midnight_of(parts[0], parts[1], parts[2]);
        *out = (lin_date){midnight, midnight, false};
    } else if (named) {
        out->day_first = out->month_first = fmin(out->day_first, out->month_first);
    }
    return !isnan(out->day_first) || !isnan(out->month_first);
}

/* ---- The time ------------------------------------------------------------------------------ */

/* zone: [Z | UTC | GMT] [(+ | -) hh [[:] mm]] */
static bool take_zone(lin_span *rest, double *seconds)
{
    take_one_of(rest, " ");
    (void)(take_one_of(rest, "Zz") || take_text(rest, "UTC") || take_text(rest, "GMT"));
    bool west = lin_span_starts_with(*rest, "-");
    if (!take_one_of(rest, "+-")) return true;
    int hours, minutes = 0, digits = take_number(rest, &hours);
    if (digits == 4) {
        minutes = hours % 100;
        hours /= 100;
    } else if (digits == 0 || (take_one_of(rest, ":") && take_number(rest, &minutes) != 2)) {
        return false;
    }
    if (hours > 23 || minutes > 59) return false;
    *seconds += (west ? 60 : -60) * (hours * 60 + minutes);
    return true;
}

static double take_fraction(lin_span *rest)
{
    int value;
    if (!take_one_of(rest, ".,")) return 0;
    int digits = take_number(rest, &value);
    double scale = 1;
    while (digits-- > 0)
        scale *= 10;
    while (take_one_of(rest, "0123456789")) { /* finer than a nanosecond */
    }
    return value / scale;
}

/* time: (T | [,] space) h:mm [:ss [.fraction]] [AM | PM] zone */
static bool take_time(lin_span *rest, double *seconds)
{
    int hour, minute, second = 0;
    if (!take_one_of(rest, "Tt") && lin_span_is_empty(take_gap(rest))) return false;
    if (take_number(rest, &hour) == 0 || !take_one_of(rest, ":") || take_number(rest, &minute) != 2)
        return false;
    bool has_seconds = take_one_of(rest, ":");
    if (has_seconds && take_number(rest, &second) != 2) return false;
    double fraction = has_seconds ? take_fraction(rest) : 0;

    (void)(take_one_of(rest, " ") || take_text(rest, "\xe2\x80\xaf"));
    bool afternoon = take_text(rest, "PM");
    if (afternoon || take_text(rest, "AM")) {
        if (hour > 12) return false;
        hour = hour % 12 + (afternoon ? 12 : 0);
    }
    bool ends_day = hour == 24 && minute == 0 && second == 0;
    if ((hour > 23 && !ends_day) || minute > 59 || second > 60) return false;
    *seconds = (hour * 60 + minute) * 60 + second;
    if (!take_zone(rest, seconds)) return false;
    *seconds += fraction;
    return true;
}

bool lin_parse_date(lin_span text, lin_date *out)
{
    double time = 0;
    if (lin_span_length(text) < SHORTEST_DATE || lin_span_length(text) > LONGEST_DATE ||
        !take_day(&text, out) || (!lin_span_is_empty(text) && !take_time(&text, &time)))
        return false;
    out->day_first += time;
    out->month_first += time;
    return lin_span_is_empty(text);
}

double lin_date_seconds(lin_date date, lin_date_order order)
{
    if (order == LIN_MONTH_FIRST) return date.month_first;
    return order == LIN_DAY_FIRST || date.day_first == date.month_first ? date.day_first : NAN;
}

lin_excerpt lin_format_day(double seconds)
{
    lin_excerpt day = {""};
    struct tm parts;
    if (gmtime_r(&(time_t){(time_t)seconds}, &parts))
        (void)strftime(day.text, sizeof day.text, "%F", &parts);
    return day;
}
