/* A file of questions with known answers. docs/evals.md gives the format. */
#pragma once

#include "eval/expected.h"
#include "mission/mission.h"

typedef struct {
    char *name; /* may be NULL */
    PlacedText question, sql;
    char *unit;          /* of the numbers that the SQL gives */
    GPtrArray *expected; /* of Expected; empty for SQL until the suite is prepared */
    gboolean is_ordered;
    double tolerance; /* negative when there is none */
    gboolean tolerance_is_relative;
} Case;

typedef struct {
    Mission *mission;
    GPtrArray *cases;
} Suite;

/* Fails with ERROR_USAGE, naming the file and line. */
Suite *suite_load(const char *path, GError **error);
void suite_free(Suite *suite);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Suite, suite_free)

/* Checks the mission against the data, and works out what each case expects. Uses no model. */
gboolean suite_prepare(Suite *suite, Cancel *cancel, GError **error);
