/* Dates and times in prose. They are no figures, but they can name a row. */
#pragma once

#include <glib.h>

typedef struct {
    gsize start, end;
    int month, day; /* 0 when it names none */
} DateMention;

/* Each day or month that the text names, in order. "Feb 8–9" gives two. */
GArray *calendar_find(const char *text);

/* Overwrites every date, time and stretch of the calendar with `filler`. */
void calendar_blank(char *text, char filler);
