/* How far a track departs from its expectation over a run of the window's periods. */
#pragma once

#include "scan/track.h"

typedef struct {
    guint first, last;
    int direction;             /* of the tested form: +1, -1, or 0 when nothing can be said */
    double observed, expected; /* sums over the run */
    double values;
    double z; /* a normal score, never negative, that allows for all the noise */
    /* Its size on a scale that segments share: the log ratio of a rise in events, the share lost in
     * a drop, or the difference of a mean. */
    double effect;
    double error; /* the standard error of a mean's effect */
    gboolean
        breaks_schedule; /* rows that always came did not, which is news however few they are */
} Change;

Change change_over(const Track *track, guint first, guint last);

/* The run within these periods that departs most. Its direction is 0 if there is none. */
Change change_find(const Track *track, guint from, guint to);

static inline guint change_overlap(const Change *a, const Change *b) {
    guint first = MAX(a->first, b->first), last = MIN(a->last, b->last);
    return first <= last ? last - first + 1 : 0;
}

static inline guint change_length(const Change *change) {
    return change->last - change->first + 1;
}
