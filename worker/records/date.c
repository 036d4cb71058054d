#include "worker/records/date.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include "worker/formats/render.h"

#define DIGITS "0123456789"

enum { LONGEST_DATE = 64, DAY_MILLISECONDS = 86400000 };

/* As seconds the first is in 2286, and as milliseconds in April 1970. The second is in 2286 as milliseconds. */
static const double FIRST_MILLISECONDS = 1e10, LAST_MILLISECONDS = 1e13;

/* Five to seven digits are a spreadsheet's count of days, or a year with a month or a day, and not a time in 1970. */
static const double FIRST_SHORT_NUMBER = 1e4, LAST_SHORT_NUMBER = 1e7;

/* The program never sets a locale, so strptime's names of days and months are English. */

/* Returns the text after the first of the formats that fits, or NULL. */
static const char *parse_first(const char *text, const char *const *formats, struct tm *time) {
    for (; *formats; formats++) {
        struct tm parsed = *time;
        const char *rest = strptime(text, *formats, &parsed);
        if (rest) {
            *time = parsed;
            return rest;
        }
    }
    return NULL;
}

static const char *parse_day(const char *text, struct tm *time) {
    switch (strspn(text, DIGITS)) {
    case 4:
        return parse_first(text, (const char *const[]){"%Y-%m-%d", "%Y/%m/%d", "%Y-%m", "%Y", NULL}, time);
    case 8:
        return strptime(text, "%Y%m%d", time);
    default:
        break;
    }
    const char *rest = parse_first(text, (const char *const[]){"%a, %d %b %Y", "%d %b %Y", NULL}, time);
    /* RFC 822 has years of two digits. RFC 2822 says how to read them. */
    const int year = time->tm_year + 1900;
    if (year < 100) {
        time->tm_year = year < 50 ? year + 100 : year;
    }
    return rest;
}

static bool parse_zone(const char *text, long *offset_seconds) {
    static const struct {
        const char *name;
        long hours;
    } zones[] = {{"", 0},     {"Z", 0},    {"UT", 0},   {"UTC", 0},   {"GMT", 0},  {"EDT", -4},
                 {"EST", -5}, {"CDT", -5}, {"CST", -6}, {"MDT", -6},  {"MST", -7}, {"PDT", -7},
                 {"PST", -8}, {"WET", 0},  {"WEST", 1}, {"BST", 1},   {"CET", 1},  {"CEST", 2},
                 {"EET", 2},  {"EEST", 3}, {"JST", 9},  {"AEST", 10}, {"AEDT", 11}};
    text += strspn(text, " ");
    for (size_t i = 0; i < sizeof zones / sizeof *zones; i++) {
        if (strcasecmp(text, zones[i].name) == 0) {
            *offset_seconds = zones[i].hours * 3600;
            return true;
        }
    }
    struct tm zone = {0};
    const char *rest = strptime(text, "%z", &zone);
    *offset_seconds = zone.tm_gmtoff;
    return rest && !*rest && labs(zone.tm_gmtoff) < 24L * 3600;
}

/* The digits after a second's decimal point or comma. */
static const char *parse_fraction(const char *text, int *milliseconds) {
    if ((*text != '.' && *text != ',') || !isdigit((unsigned char)text[1])) {
        return text;
    }
    text++;
    for (int weight = 100; isdigit((unsigned char)*text); text++, weight /= 10) {
        *milliseconds += (*text - '0') * weight;
    }
    return text;
}

static bool parse_calendar(const char *text, int64_t *milliseconds) {
    struct tm day = {.tm_mday = 1}, clock = {0};
    const char *rest = parse_day(text, &day);
    if (!rest) {
        return false;
    }
    int fraction = 0;
    long zone = 0;
    if (*rest) {
        if (!strchr("Tt ", *rest)) {
            return false;
        }
        rest = parse_first(rest + 1, (const char *const[]){"%H:%M:%S", "%H:%M", "%H%M%S", "%H%M", NULL}, &clock);
        if (!rest || !parse_zone(parse_fraction(rest, &fraction), &zone)) {
            return false;
        }
    }
    /* timegm turns 30 February into a day in March. */
    const int day_of_month = day.tm_mday;
    const int64_t midnight = timegm(&day);
    *milliseconds = (midnight + clock.tm_hour * 3600L + clock.tm_min * 60L + clock.tm_sec - zone) * 1000 + fraction;
    return day.tm_mday == day_of_month;
}

bool date_parse(ht_string text, int64_t *milliseconds) {
    text = string_trimmed(text);
    char copy[LONGEST_DATE + 1] = {0};
    if (!text.length || text.length > LONGEST_DATE || memchr(text.data, 0, text.length)) {
        return false;
    }
    memcpy(copy, text.data, text.length);

    /* 2024 and 20240131 are ISO 8601. As seconds, both would be in 1970. */
    char *end;
    const double number = strtod(copy, &end);
    const bool all_digits = strspn(copy, DIGITS) == text.length;
    const bool is_number = !*end && strspn(copy, DIGITS ".eE+-") == text.length;
    if (!is_number || (all_digits && (text.length == 4 || text.length == 8))) {
        return parse_calendar(copy, milliseconds);
    }
    if (!isfinite(number) || fabs(number) >= LAST_MILLISECONDS) {
        return false;
    }
    if (number >= FIRST_SHORT_NUMBER && number < LAST_SHORT_NUMBER) {
        return false;
    }
    *milliseconds = llround(fabs(number) < FIRST_MILLISECONDS ? number * 1000 : number);
    return true;
}

bool date_of_value(const value_node *item, buffer *scratch, int64_t *milliseconds) {
    switch (item->time_unit) {
    case TIME_DAYS:
        return !__builtin_mul_overflow(item->integer, DAY_MILLISECONDS, milliseconds);
    case TIME_MILLISECONDS:
        *milliseconds = item->integer;
        return true;
    case TIME_MICROSECONDS:
        *milliseconds = item->integer / 1000;
        return true;
    case TIME_NANOSECONDS:
        *milliseconds = item->integer / 1000000;
        return true;
    default:
        scratch->length = 0;
        render_text(scratch, item, LONGEST_DATE);
        return date_parse(string_in(scratch), milliseconds);
    }
}
