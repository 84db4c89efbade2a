/* All the SQL that a scan sends. Each function returns a new string. */
#pragma once

#include "scan/context.h"

/* Rows for the whole table by small stretches of time: the newest time in each, and its rows. */
char *queries_extent(const Scan *scan, GTimeSpan bucket_width);

/* A repeatable sample of recent rows: the time's microseconds, then each of `columns`, times as
 * microseconds, numbers as DOUBLE and the rest as text. */
char *queries_sample_columns(const Scan *scan, const GPtrArray *columns);
/* The same kind of sample, of each Measure's argument. */
char *queries_sample_arguments(const Scan *scan, const GArray *measures);
/* No rows, and one column of the measure's type. */
char *queries_check_measure(const Scan *scan, const Measure *measure);

/* entity, set, value, age, then the cell. `set` is the dimension's index, or -1 for the entity,
 * which has rows of its own only `with_entities`. */
char *queries_rollup(const Scan *scan, gboolean with_entities);

/* Pairs of values whose rows in the window differ from those of the periods from `first` on:
 * entity, first dimension, its value, second dimension, its value, rows in the window, rows before.
 * `ratio` is the window's usual size against those periods. NULL when there are no pairs. */
char *queries_pair_screen(const Scan *scan, guint first, double ratio);

/* A value of one entity that the joint rollup keeps apart, under a code above zero. */
typedef struct {
    const char *entity, *value;
    guint dimension, code;
} Marked;

/* entity, age, each dimension's code (0 for all other values), then the cell. */
char *queries_joint(const Scan *scan, const GPtrArray *entities, const GArray *marked);

/* Appends `column = value`, with the value written as its type needs. */
void queries_append_equals(GString *out, const Column *column, const char *value);
/* The conditions for the scanned rows of these periods. */
char *queries_filter(const Scan *scan, guint first, guint last);
/* The query that gives a finding's observed value. `conditions` selects its rows. */
char *queries_finding(const Scan *scan, const Measure *measure, const char *conditions);
