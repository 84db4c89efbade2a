#include "scan/discoveries.h"

/* The share of all findings that may be false. */
#define FALSE_DISCOVERY_RATE 0.08

static int ascending(gconstpointer a, gconstpointer b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The largest p that is kept, or -1. */
static double find_cutoff(GArray *chances, guint entities) {
    g_array_sort(chances, ascending);
    guint kept = chances->len;
    while (kept &&
           g_array_index(chances, double, kept - 1) > FALSE_DISCOVERY_RATE * kept / entities)
        kept--;
    return kept ? g_array_index(chances, double, kept - 1) : -1;
}

void discoveries_drop_hopeless(Dossier *dossiers, guint entities) {
    g_autoptr(GArray) chances = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint e = 0; e < entities; e++) {
        for (guint i = 0; i < dossiers[e].candidates->len; i++) {
            const Candidate *candidate = &g_array_index(dossiers[e].candidates, Candidate, i);
            if (candidate_passes(candidate))
                g_array_append_val(chances, candidate->p);
        }
    }
    double cutoff = find_cutoff(chances, entities);
    for (guint e = 0; e < entities; e++) {
        for (guint i = 0; i < dossiers[e].candidates->len; i++) {
            Candidate *candidate = &g_array_index(dossiers[e].candidates, Candidate, i);
            candidate->p = candidate->p > cutoff ? MAX(candidate->p, 1) : candidate->p;
        }
    }
}

void discoveries_control(Dossier *dossiers, guint entities) {
    g_autoptr(GArray) chances = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint e = 0; e < entities; e++) {
        for (guint i = 0; i < dossiers[e].findings->len; i++)
            g_array_append_val(chances, g_array_index(dossiers[e].findings, Finding, i).change.p);
    }
    double cutoff = find_cutoff(chances, entities);
    for (guint e = 0; e < entities; e++) {
        for (guint i = dossiers[e].findings->len; i--;) {
            if (g_array_index(dossiers[e].findings, Finding, i).change.p > cutoff)
                g_array_remove_index(dossiers[e].findings, i);
        }
    }
}
