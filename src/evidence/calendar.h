/* Dates and times in prose. They are no figures, but they can name a row. */
#pragma once

#include <glib.h>

typedef struct {
    gsize start, end;
    char key[8]; /* "@MM-DD", "@MM", "@hHH" for an hour, or "@wN" for a weekday from Monday as 1 */
} DateMention;

/* Each day, month, weekday and hour that the text names. "Feb 8–9" gives two. */
GArray *calendar_find(const char *text);

/* Overwrites every date, time and stretch of the calendar with `filler`. */
void calendar_blank(char *text, char filler);
