#include "eval/purse.h"

#include "base/error.h"

/* A run starts beside others only with room to cost this many times the usual. */
#define HEADROOM 4
#define ROUNDING 1e-9

void purse_forget_prices(Purse *purse) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&purse->lock);
    purse->sampled_cost = purse->sampled_runs = 0;
}

static double usual_cost(const Purse *purse) {
    return purse->sampled_cost / MAX(purse->sampled_runs, 1);
}

static double unlent(const Purse *purse) {
    return purse->limit - purse->spent - purse->lent;
}

static gboolean has_room(const Purse *purse, double runs) {
    return unlent(purse) > ROUNDING && unlent(purse) + ROUNDING >= runs * usual_cost(purse);
}

gboolean purse_borrow(Purse *purse, double *allowance, Cancel *cancel, GError **error) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&purse->lock);
    while (purse->borrowers && !(purse->sampled_runs && has_room(purse, HEADROOM))) {
        if (!cancel_wait(cancel, &purse->changed, &purse->lock, error))
            return FALSE;
    }
    if (!has_room(purse, 1))
        return fail(error, ERROR_BUDGET,
                    "The budget of $%g is used up ($%.4f spent). Raise --budget.", purse->limit,
                    purse->spent);
    double share =
        unlent(purse) / (purse->sampled_runs ? purse->concurrency - purse->borrowers : 1);
    *allowance = MIN(MAX(share, HEADROOM * usual_cost(purse)), unlent(purse));
    purse->lent += *allowance;
    purse->borrowers++;
    return TRUE;
}

void purse_return(Purse *purse, double allowance, double cost) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&purse->lock);
    purse->lent = --purse->borrowers ? purse->lent - allowance : 0;
    purse->spent += cost;
    purse->sampled_cost += cost;
    purse->sampled_runs++;
    g_cond_broadcast(&purse->changed);
}
