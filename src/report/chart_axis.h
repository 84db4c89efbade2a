/* The range that a chart spans, and its ticks. */
#pragma once

#include "base/json.h"

typedef struct {
    double low, high;
    double step; /* between ticks; set by axis_round() */
} Axis;

#define AXIS_EMPTY ((Axis){G_MAXDOUBLE, -G_MAXDOUBLE})

void axis_include(Axis *axis, const json_t *values);
/* Includes every series of a chart that the model made. */
void axis_include_series(Axis *axis, const json_t *chart);
/* Takes in zero, unless that would flatten values that never come near it. */
void axis_prefer_zero(Axis *axis);
/* Widens the axis to round ticks. */
void axis_round(Axis *axis);
/* From 0 at the low end to 1 at the high end. */
double axis_fraction(const Axis *axis, double value);

int axis_count_ticks(const Axis *axis);
double axis_tick_value(const Axis *axis, int tick);
/* "20k", or with `in_percent`, "5%" for 0.05. */
char *axis_tick_label(const Axis *axis, int tick, gboolean in_percent);
