/* A cap on spend that holds across threads. A request reserves its likely cost before it is sent.
 *
 * Prices are learnt from the replies, so the first request goes alone. A server that reports no
 * cost cannot be capped here; the caps on requests and tokens still apply to it. */
#pragma once

#include "base/cancel.h"
#include "base/usage.h"

typedef struct Budget Budget;

/* `earlier` is what the run has already spent. */
Budget *budget_new(double limit_usd, const Usage *earlier);
void budget_free(Budget *budget);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Budget, budget_free)

/* One conversation's claim on the budget. Start it zeroed. */
typedef struct {
    gboolean open;
    guint requests;
    gsize request_bytes;
    double reserved;
} BudgetClaim;

/* Waits while requests in flight may free enough. Fails with ERROR_BUDGET when none can. */
gboolean budget_reserve(Budget *budget, BudgetClaim *claim, gsize request_bytes, Cancel *cancel,
                        GError **error);
/* Swaps the reservation for what the request really cost. */
void budget_settle(Budget *budget, BudgetClaim *claim, const Usage *usage, gboolean answered);
/* The conversation will make no more requests. */
void budget_close(Budget *budget, BudgetClaim *claim);
