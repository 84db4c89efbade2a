#include "evidence/calendar.h"

#include "evidence/patterns.h"

#include <stdlib.h>
#include <string.h>

#define MONTH                                                                                      \
    "(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|"     \
    "tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\\b"
#define DASH "(?:-|–|—|‑)"
/* What follows a quantity, and so cannot follow a day of the month. */
#define NO_UNIT "(?![.,:]\\d| *(?:%|×|x\\b|min|hours?\\b|flights\\b|rows\\b))"
#define DAY "(?:3[01]|[12]\\d|0?[1-9])(?:st|nd|rd|th)?\\b" NO_UNIT
#define UNTIL "(?: *" DASH " *|/| +(?:and|to|through|or|&) +)"
#define YEAR "(?:,? +(?:19|20)\\d\\d\\b(?![.,]\\d))?"
#define HOUR "(?:[01]?\\d|2[0-4])(?::[0-5]\\d)"
#define SPAN                                                                                       \
    "(?:minute|hour|day|week|month|quarter|year|weekday|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)"   \
    "day)s?\\b"

static Pattern dates = {"(?<iso>\\b\\d{4}" DASH "(?:0\\d|1[0-2])(?:" DASH "[0-3]\\d(?:[T ]" HOUR
                        "(?::\\d\\d(?:\\.\\d+)?)?Z?)?"
                        "(?:(?:/|–)(?:\\d\\d-)?[0-3]\\d\\b(?![.,]\\d))?)?(?!\\d))"
                        "|(?<![\\d.,$])\\b" DAY "(?:(?:" UNTIL "|, +)" DAY "){0,3} +(?:of +)?" MONTH
                        "(?! +\\d\\d?\\b)" YEAR "|\\b" MONTH "\\.?(?: +" DAY "(?:(?:, +" DAY
                        ")*,?" UNTIL DAY "(?! +" MONTH
                        ")(?! +(?:on|at|in|for|the day|a day|of)\\b))*)?" YEAR
                        "|(?<slashed>(?<![\\d/.,])(?:1[0-2]|0?[1-9])/(?:3[01]|[12]\\d|0?[1-9])(?:/"
                        "(?:\\d{4}|\\d\\d))?(?![\\d/]))"};

static Pattern times = {
    "\\b\\d\\d?(?::[0-5]\\d)?(?:" UNTIL "\\d\\d?(?::[0-5]\\d)?)? *(?i:[ap]\\.?m\\b|o'clock)"
    "|\\b" HOUR "(?::\\d\\d)?\\b|\\b\\d\\d?[/.]\\d\\d?[/.]\\d{4}\\b|\\b\\d{4}/\\d\\d?/"
                "\\d\\d?\\b|\\b\\d\\d-\\d\\d(?= *\\|)"
    "|\\b\\d+(?:st|nd|rd|th)\\b|\\b(?:19|20)\\d0s\\b|\\b24/7\\b"
    "|(?i:\\b(?:last|past|prior|previous|preceding|next|first|final|trailing|earlier|same|those|"
    "these|all) +)\\d+(?:" DASH "\\d+)? +" SPAN "|\\b\\d+ +" SPAN
    " +(?:before|earlier|prior|ago|of (?:data|history))\\b|\\b\\d+ "
    "+(?:earlier|prior|previous|preceding) +" SPAN "|\\b\\d+" DASH
    "(?:day|week|month|year)\\b|\\b(?:24|48|72)" DASH
    "hour\\b|(?i:\\b(?:week|day|hour|month|quarter)) +\\d\\d?\\b" NO_UNIT
    "(?= *(?:[:)(|,.]|$|had|was|saw|and|to))"};

static int month_number(const char *text) {
    static const char names[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    for (const char *c = text; *c; c++) {
        for (int month = 0; month < 12; month++) {
            if (!strncmp(c, names + 3 * month, 3))
                return month + 1;
        }
    }
    return 0;
}

static void add_mentions(GArray *mentions, const Matches *match, const char *written) {
    int numbers[8], count = 0, month = month_number(written);
    for (const char *c = written; *c && count < 8;) {
        char *end;
        numbers[count] = (int)strtol(c, &end, 10);
        count += g_ascii_isdigit(*c) && end - c <= 2;
        c = g_ascii_isdigit(*c) ? end : c + 1;
    }
    DateMention mention = {match->start, match->end, month ? month : count ? numbers[0] : 0};
    /* In digits the month comes first, and only one day after it. */
    int first = month ? 0 : 1, end = month ? count : MIN(count, 2);
    if (first >= end)
        g_array_append_val(mentions, mention);
    for (int i = first; i < end; i++) {
        mention.day = numbers[i];
        g_array_append_val(mentions, mention);
    }
}

GArray *calendar_find(const char *text) {
    GArray *mentions = g_array_new(FALSE, FALSE, sizeof(DateMention));
    for (g_auto(Matches) match = matches_of(&dates, text); matches_next(&match);) {
        g_autofree char *written = g_strndup(text + match.start, match.end - match.start);
        add_mentions(mentions, &match, written);
    }
    return mentions;
}

void calendar_blank(char *text, char filler) {
    Pattern *const patterns[] = {&dates, &times};
    g_autofree char *original = g_strdup(text);
    for (gsize i = 0; i < G_N_ELEMENTS(patterns); i++) {
        for (g_auto(Matches) match = matches_of(patterns[i], original); matches_next(&match);)
            memset(text + match.start, filler, match.end - match.start);
    }
}
