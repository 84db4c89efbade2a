/* The joint rollup: for entities with candidates, the sums for every combination of the few values
 * in question. From it, any segment can be had with any others taken out, history included. */
#pragma once

#include "scan/candidates.h"

/* A segment, as the bits of its marked values. The whole entity is 0. */
typedef guint64 Mask;

/* Marks each dossier's values, drops the candidates that did not fit, and fetches the rows. */
gboolean joint_fetch(const Scan *scan, const Rollup *rollup, Dossier *dossiers, GError **error);

Mask joint_mask(const Dossier *dossier, const Segment *segment);

/* Fills `cells` with the rows that are in `inside`, and in none of `excluded`, which may be NULL.
 */
void joint_read(const Scan *scan, const Dossier *dossier, Mask inside, const GArray *excluded,
                double *cells);

/* The share of `part`'s rows, in history and window, that are also in `whole`. */
double joint_share_inside(const Dossier *dossier, Mask part, Mask whole);
