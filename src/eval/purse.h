/* One budget for many runs. Each run borrows an allowance as its own cap, and returns the rest. */
#pragma once

#include "base/cancel.h"

/* Start it zeroed but for the first two. */
typedef struct {
    double limit;
    guint concurrency;

    GMutex lock; /* guards the rest */
    GCond changed;
    double spent, lent;
    guint borrowers;
    double sampled_cost; /* of the current model's finished runs, */
    guint sampled_runs;  /* and their number */
} Purse;

/* Forgets what runs cost, so that the next one goes alone and shows it. For a change of model. */
void purse_forget_prices(Purse *purse);

/* Waits while other runs may return enough. Fails with ERROR_BUDGET when none can. */
gboolean purse_borrow(Purse *purse, double *allowance, Cancel *cancel, GError **error);
void purse_return(Purse *purse, double allowance, double cost);
