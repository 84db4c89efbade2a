/* Finds the quantities in Markdown, and reads each at the precision and in the unit written.
 * Dates, times, list numbers, ranks, identifiers, links and SQL are left out. */
#pragma once

#include <glib.h>

typedef enum {
    UNIT_NONE,
    UNIT_PERCENT,
    UNIT_POINTS,
    UNIT_TIMES,
    UNIT_MONEY,
    UNIT_BYTES,
    UNIT_SECONDS
} UnitKind;

typedef struct {
    gsize start, end; /* bytes of the Markdown */
    double value;     /* without its sign, and with any "k" or "million" applied */
    double low, high; /* what it may stand for: 35.9 is 35.85 to 35.95, "about 2,200" is wider */
    int sign;         /* as written: -1, +1 or 0 */
    UnitKind unit;
    double unit_size;   /* in dollars, bytes or seconds: 60 for minutes */
    double binary_size; /* for bytes, the other reading: 2^30 for GB */
    gboolean is_bound;  /* worded like a threshold: "over 15", "15+", "top 5" */
    gboolean may_be_year;
    gboolean may_be_bare; /* its unit is a guess from the words around it */
} Quantity;

/* In order. */
GArray *quantities_find(const char *markdown);

void quantity_scale(Quantity *quantity, double factor);

/* Whether a size lies in its range. */
gboolean quantity_covers(const Quantity *quantity, double size);

/* A copy of equal length in which emphasis, list numbers, links and SQL are spaces. */
char *quantity_plain_text(const char *markdown);

/* The unit that a name such as "delay_minutes" or "Revenue ($M)" implies. UNIT_NONE if none. */
UnitKind unit_in_name(const char *name, double *size);
