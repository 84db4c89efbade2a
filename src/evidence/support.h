/* What a figure rests on: one value that the model was shown, or a few of them combined. */
#pragma once

#include "evidence/mentions.h"
#include "evidence/operation.h"

#define MOST_TERMS 64
#define MOST_FIGURES 2000 /* in one answer; any more are untraced */

typedef struct {
    Operation operation;
    const Fact *terms[MOST_TERMS];
    guint count;   /* 0 when there is no support */
    double factor; /* from the operation's value to the figure's unit */
    guint split;   /* see operation_apply() */
} Support;

/* The factors by which a value may have been turned into the quantity's unit. Returns their number.
 */
guint support_factors(const Fact *fact, const Quantity *quantity, double factors[4]);

/* Finds the value itself. Otherwise `reason` is set, if a near miss explains why not.
 * `neighbour` is the value behind the figure before it, if any. */
Support support_find_value(Ledger *ledger, const Reading *reading, const Quantity *quantity,
                           const Fact *neighbour, char **reason);

/* Finds a way to compute quantity `index` from the values behind the other quantities. A suspect
 * one, which is also another row's value or a constant, must follow from its own sentence. */
Support support_derive(Ledger *ledger, const Reading *reading, const Support *supports, guint index,
                       gboolean is_suspect);
