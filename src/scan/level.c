#include "scan/level.h"

#include "scan/statistics.h"

#include <math.h>

#define INSIDE 0.9
#define CLEAR_LEAD 3.5
/* No incident is spread evenly, and rows come in clusters. Both are variances. */
#define UNEVENNESS 0.03
#define CLUSTERING 1.3
#define SAME_ROWS 0.97
/* Past a sixfold rise, more is not a different kind of change. */
#define LARGEST_LOG_RATIO 1.8
/* Names that people know come from columns of about this many values. */
#define FAMILIAR_DISTINCT 25.0

typedef enum { REST_MOVED, REST_STILL, REST_UNCLEAR } RestVerdict;

Verdict inquiry_judge(const Inquiry *inquiry, const Candidate *candidate, const Change *run) {
    const Scan *scan = inquiry->judge->scan;
    joint_read(scan, inquiry->dossier, joint_mask(inquiry->dossier, &candidate->segment),
               inquiry->excluded, inquiry->cells);
    if (candidate->segment.count)
        joint_read(scan, inquiry->dossier, 0, inquiry->excluded, inquiry->with_rest);
    return judge_run(
        inquiry->judge,
        &(Subject){candidate->measure, candidate->segment, inquiry->cells, inquiry->with_rest},
        run);
}

gboolean candidates_agree(const Candidate *a, const Candidate *b) {
    return a->measure == b->measure && a->verdict.alone.direction == b->verdict.alone.direction &&
           change_overlap(&a->verdict.alone, &b->verdict.alone);
}

static double excess_of(const Change *change) {
    return fabs(change->observed - change->expected);
}

static double unfamiliarity(const Scan *scan, const Segment *segment) {
    double sum = 0;
    for (guint i = 0; i < segment->count; i++)
        sum += 100 + fabs(log((scan->dimensions[segment->parts[i]->dimension].distinct + 1) /
                              FAMILIAR_DISTINCT));
    return sum;
}

/* How surely one set of rows moved further than another over the same run, as a normal score. */
static double lead_over(Family family, const Change *run, const Change *rest) {
    if (!rest->direction)
        return 0;
    double sign = run->direction;
    if (family > FAMILY_SHARE)
        return (run->effect - sign * rest->direction * rest->effect) /
               hypot(run->error, rest->error);
    /* Had both moved alike, their events would split as their expectations do. */
    double events = run->observed + rest->observed, own = run->expected + 0.25,
           other = rest->expected + 0.25;
    if (events <= 0 || run->expected + rest->expected < 2)
        return 0; /* with no past to go by, any split is as good as another */
    double due = events * own / (own + other);
    double deviance =
        poisson_deviance(run->observed, due) + poisson_deviance(rest->observed, events - due);
    double dispersion = CLUSTERING + UNEVENNESS * due * (events - due) / events;
    return sign * copysign(sqrt(deviance / dispersion), run->observed - due);
}

/* What the rows of `wide` that are not in `narrow` did, while `narrow` changed. */
static RestVerdict judge_rest(const Inquiry *inquiry, const Candidate *wide,
                              const Candidate *narrow) {
    const Scan *scan = inquiry->judge->scan;
    const Change *run = &narrow->verdict.alone;
    Mask wide_mask = joint_mask(inquiry->dossier, &wide->segment),
         narrow_mask = joint_mask(inquiry->dossier, &narrow->segment);
    double share = joint_share_inside(inquiry->dossier, wide_mask, narrow_mask);
    gboolean wide_is_simpler =
        unfamiliarity(scan, &wide->segment) < unfamiliarity(scan, &narrow->segment);
    if (share >= SAME_ROWS)
        return wide_is_simpler ? REST_MOVED : REST_STILL;
    Family family = scan->measures[narrow->measure].family;
    if (family == FAMILY_OPAQUE)
        return wide->verdict.alone.effect >= (0.5 + share / 2) * run->effect &&
                       wide->verdict.matters
                   ? REST_MOVED
                   : REST_STILL;

    g_array_append_val(inquiry->excluded, narrow_mask);
    Verdict rest = inquiry_judge(inquiry, wide, run);
    g_array_set_size(inquiry->excluded, inquiry->excluded->len - 1);
    double lead = lead_over(family, run, &rest.alone);
    double effect = family <= FAMILY_SHARE ? MIN(run->effect, LARGEST_LOG_RATIO) : run->effect;
    double kept_up = rest.alone.direction == run->direction ? rest.alone.effect / effect : 0;
    /* The rest may have an incident of its own, which a far larger one must not be folded into. */
    gboolean rest_soared =
        family <= FAMILY_SHARE && run->direction > 0 && kept_up * effect >= 1.4 && rest.z >= 3;
    if (lead >= CLEAR_LEAD && excess_of(run) > 2.5 * excess_of(&rest.alone) && !rest_soared)
        return REST_STILL;
    if (kept_up >= 0.5)
        return rest.z >= (lead >= 2 ? 3 : 2) || share > 0.75 || lead < 2 ? REST_MOVED
                                                                         : REST_UNCLEAR;
    /* A narrow segment is the best of many, so it must lead by more than luck would give. */
    if (wide->verdict.matters && wide->verdict.z >= 3.5 && wide->segment.count &&
        wide->segment.count < narrow->segment.count &&
        lead < (kept_up >= 0.3 && rest.z >= 2 ? CLEAR_LEAD : 2))
        return REST_MOVED;
    /* A rest too small to have shown the change says nothing by not showing it. */
    double visibility = narrow->verdict.gain * (1 - share) / MAX(share, 1e-9);
    return visibility >= 6 ? REST_STILL : wide_is_simpler ? REST_MOVED : REST_UNCLEAR;
}

static gboolean is_inside(const Inquiry *inquiry, const Candidate *narrow, const Candidate *wide) {
    Mask narrow_mask = joint_mask(inquiry->dossier, &narrow->segment),
         wide_mask = joint_mask(inquiry->dossier, &wide->segment);
    return narrow_mask != wide_mask &&
           joint_share_inside(inquiry->dossier, narrow_mask, wide_mask) >= INSIDE;
}

static const Candidate *find_wider(const Inquiry *inquiry, const Candidate *current,
                                   const Candidate *whole, gboolean may_be_whole) {
    const GArray *candidates = inquiry->dossier->candidates;
    const Candidate *best = NULL;
    for (guint i = 0; i < candidates->len; i++) {
        const Candidate *other = &g_array_index(candidates, Candidate, i);
        if (candidates_agree(other, current) && (other->segment.count || may_be_whole) &&
            (!best || other->verdict.gain > best->verdict.gain) &&
            is_inside(inquiry, current, other) && judge_rest(inquiry, other, current) == REST_MOVED)
            best = other;
    }
    if (!best && whole && current->segment.count &&
        judge_rest(inquiry, whole, current) == REST_MOVED)
        return whole;
    return best;
}

static const Candidate *find_narrower(const Inquiry *inquiry, const Candidate *current) {
    const GArray *candidates = inquiry->dossier->candidates;
    const Candidate *best = NULL;
    for (guint i = 0; i < candidates->len; i++) {
        const Candidate *other = &g_array_index(candidates, Candidate, i);
        if (other->verdict.matters && candidates_agree(other, current) &&
            excess_of(&other->verdict.alone) >= 0.6 * excess_of(&current->verdict.alone) &&
            (!best || other->verdict.gain > best->verdict.gain) &&
            is_inside(inquiry, other, current) && judge_rest(inquiry, current, other) == REST_STILL)
            best = other;
    }
    return best;
}

Candidate level_settle(const Inquiry *inquiry, const Candidate *candidate, gboolean may_be_whole) {
    /* The entity may be too noisy to be a candidate, and still be what moved. */
    Candidate whole = {candidate->measure};
    whole.verdict = judge_run(inquiry->judge,
                              &(Subject){candidate->measure, .cells = inquiry->judge->whole.cells},
                              &candidate->verdict.alone);
    const Candidate *current = candidate, *next;
    for (int step = 0; step < 4 && (next = find_wider(inquiry, current,
                                                      may_be_whole ? &whole : NULL, may_be_whole));
         step++) {
        /* A mild change around it does not explain away one that stands out of that change. */
        const Verdict *own = &current->verdict;
        if (!next->verdict.matters && own->beside.direction == own->alone.direction &&
            own->beside.z >= CLEAR_LEAD)
            break;
        current = next;
    }
    for (int step = 0; step < 4 && (next = find_narrower(inquiry, current)); step++)
        current = next;
    Candidate settled = *current;
    settled.p = candidate->p;
    return settled;
}
