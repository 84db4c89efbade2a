/* Settles at which level an incident happened: one change shows in its parent, in its children and
 * in correlated columns. The test is always the same: did the rest of the wider segment move too?
 */
#pragma once

#include "scan/joint.h"

/* One entity's candidates while they are being explained. */
typedef struct {
    const Judge *judge;
    Dossier *dossier;
    GArray *excluded;          /* of Mask: rows that earlier findings account for */
    double *cells, *with_rest; /* scratch */
} Inquiry;

/* The verdict on the candidate's rows, less the excluded ones, over a run. */
Verdict inquiry_judge(const Inquiry *inquiry, const Candidate *candidate, const Change *run);

/* The same measure and direction, at the same time. */
gboolean candidates_agree(const Candidate *a, const Candidate *b);

/* The candidate itself, or the wider or narrower one that is the real place of its change. */
Candidate level_settle(const Inquiry *inquiry, const Candidate *candidate, gboolean may_be_whole);
