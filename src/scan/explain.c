#include "scan/explain.h"

#include "scan/level.h"

#include <math.h>

#define MOST_FINDINGS 8
#define MOST_CROSSED 9
/* Taking rows out costs a test some of its power, so a second look is less strict with a change
 * that keeps its size. */
#define RETEST_SLACK 100
#define MOSTLY 0.8
#define FLOOD 8
#define MOST_SIBLINGS 2
/* Smaller changes that cancel out are as likely a coincidence as a shift in the mix. */
#define LEAST_SHIFT 0.07

void explain_read_segment(const Judge *judge, const Dossier *dossier, const Segment *segment,
                          double *cells) {
    if (segment->count == 2)
        joint_read(judge->scan, dossier, joint_mask(dossier, segment), NULL, cells);
    else
        rollup_read(judge->norms->rollup,
                    segment->count ? segment->parts[0] : dossier->entity->whole, cells);
}

static void test_pair(const Judge *judge, Dossier *dossier, Segment pair, guint measure,
                      double *cells) {
    Mask mask = joint_mask(dossier, &pair);
    for (guint i = 0; i < dossier->candidates->len; i++) {
        const Candidate *known = &g_array_index(dossier->candidates, Candidate, i);
        if (known->measure == measure && joint_mask(dossier, &known->segment) == mask)
            return;
    }
    joint_read(judge->scan, dossier, mask, NULL, cells);
    candidates_add(judge, dossier, &(Subject){measure, pair, cells, judge->whole.cells});
}

/* Two values that moved together may have moved only where they meet. */
static void test_crossings(const Judge *judge, Dossier *dossier, guint measure, double *cells) {
    Candidate singles[MOST_CROSSED];
    guint count = 0;
    for (guint i = 0; i < dossier->candidates->len && count < MOST_CROSSED; i++) {
        const Candidate *candidate = &g_array_index(dossier->candidates, Candidate, i);
        if (candidate->measure == measure && candidate->segment.count == 1)
            singles[count++] = *candidate;
    }
    for (const Candidate *a = singles; a < singles + count; a++) {
        for (const Candidate *b = singles; b < singles + count; b++) {
            const Series *first = a->segment.parts[0], *second = b->segment.parts[0];
            if (first->dimension < second->dimension && candidates_agree(a, b) &&
                !(judge->scan->dimensions[first->dimension].nested_with & 1U << second->dimension))
                test_pair(judge, dossier, (Segment){{first, second}, 2}, measure, cells);
        }
    }
}

static gboolean are_kin(const Scan *scan, guint a, guint b) {
    return (scan->measures[MAX(a, b)].kin & 1U << MIN(a, b)) != 0;
}

static void relate(Finding *finding, const Candidate *candidate) {
    if (finding->related_count < MOST_RELATED)
        finding->related[finding->related_count++] = *candidate;
}

/* What the findings so far mean for a candidate. */
typedef struct {
    gboolean is_told;       /* one of them says all that it would */
    const Candidate *sweep; /* a change of the whole entity, in which it takes part */
} Bearing;

static void weigh_told_change(const Inquiry *inquiry, const Candidate *candidate,
                              const Candidate *told, Finding *finding, Bearing *bearing) {
    const Change *run = &candidate->verdict.alone;
    guint overlap = change_overlap(run, &told->verdict.alone);
    gboolean same = told->measure == candidate->measure;
    gboolean kin = are_kin(inquiry->judge->scan, told->measure, candidate->measure);
    /* A change in the mix of rows moves every measure. */
    if (!overlap || !(same || kin || told->measure == 0))
        return;
    Mask mask = joint_mask(inquiry->dossier, &candidate->segment),
         told_mask = joint_mask(inquiry->dossier, &told->segment);
    gboolean coincides = 2 * overlap >= change_length(run);
    if (joint_share_inside(inquiry->dossier, mask, told_mask) < MOSTLY) {
        g_array_append_val(inquiry->excluded, told_mask);
    } else if (coincides && same && !told_mask && mask) {
        bearing->sweep = told->verdict.alone.direction == run->direction ? told : bearing->sweep;
    } else if (coincides && !same && !kin) {
        /* Rows that came in a flood are not the kind that the segment's history is made of. */
        bearing->is_told |=
            told->verdict.alone.direction > 0 && told->verdict.alone.effect > log(FLOOD);
    } else if (coincides) {
        bearing->is_told = TRUE;
        if (!same && mask == told_mask && candidate_passes(candidate) && finding)
            relate(finding, candidate);
    }
}

/* Sets inquiry->excluded to the segments whose findings could account for the candidate. */
static Bearing find_bearing(const Inquiry *inquiry, const Candidate *candidate,
                            gboolean may_relate) {
    Bearing bearing = {0};
    g_array_set_size(inquiry->excluded, 0);
    for (guint i = 0; i < inquiry->dossier->findings->len; i++) {
        Finding *finding = &g_array_index(inquiry->dossier->findings, Finding, i);
        guint related_count = finding->related_count;
        weigh_told_change(inquiry, candidate, &finding->change, may_relate ? finding : NULL,
                          &bearing);
        for (guint r = 0; r < related_count; r++) {
            if (finding->related[r].measure == finding->change.measure)
                weigh_told_change(inquiry, candidate, &finding->related[r], NULL, &bearing);
        }
    }
    return bearing;
}

/* When all of an entity moves, its parts move by different amounts. Only an extreme one is news. */
static gboolean stands_out_of_sweep(const Scan *scan, const Dossier *dossier,
                                    const Candidate *candidate, const Verdict *verdict,
                                    const Candidate *sweep) {
    const Change *beside = &verdict->beside, *own = &verdict->alone, *all = &sweep->verdict.alone;
    /* A storm cancels as many of a reliable carrier's flights as of any other's. */
    if (scan->measures[candidate->measure].family == FAMILY_SHARE &&
        fabs(own->observed - own->expected) / own->values <
            1.8 * fabs(all->observed - all->expected) / all->values)
        return FALSE;
    /* Nor is a part of what has all but stopped any news. */
    if (scan->measures[candidate->measure].family == FAMILY_COUNT && own->direction < 0 &&
        1 - own->effect >= 0.4 * (1 - all->effect))
        return FALSE;
    double least = scan->measures[candidate->measure].family > FAMILY_SHARE
                       ? sweep->verdict.alone.effect
                   : beside->direction > 0 ? MAX(G_LN2, sweep->verdict.alone.effect / 2)
                                           : 0.6;
    if (own->direction > 0 && own->effect - all->effect < least / 2)
        return FALSE;
    return beside->direction == verdict->alone.direction && beside->effect >= least &&
           candidates_p(scan, dossier, candidate, beside->z) <= FALSE_ALARM_RATE / 10;
}

static double retest_slack(const Inquiry *inquiry, const Candidate *candidate,
                           const Verdict *retested) {
    const Change *own = &candidate->verdict.alone;
    if (retested->alone.effect <= 0.8 * own->effect)
        return 0.5;
    /* One that passed only beside the rest may owe that to the rows just taken out of the rest. */
    return candidates_p(inquiry->judge->scan, inquiry->dossier, candidate, own->z) <=
                   FALSE_ALARM_RATE
               ? RETEST_SLACK
               : 1;
}

/* What the candidate explains that the findings so far do not, or 0 if it no longer passes. */
static double remaining_gain(const Inquiry *inquiry, const Candidate *candidate) {
    const Scan *scan = inquiry->judge->scan;
    Bearing bearing = find_bearing(inquiry, candidate, TRUE);
    if (bearing.is_told)
        return 0;
    if (scan->measures[candidate->measure].family == FAMILY_OPAQUE) {
        /* Its values cannot be taken apart, so any overlap with a finding may be the cause. */
        Mask mask = joint_mask(inquiry->dossier, &candidate->segment);
        for (guint i = 0; i < inquiry->excluded->len; i++)
            bearing.is_told |= joint_share_inside(inquiry->dossier, mask,
                                                  g_array_index(inquiry->excluded, Mask, i)) > 0.01;
        return bearing.is_told || bearing.sweep ? 0 : candidate->verdict.gain;
    }
    Verdict verdict = inquiry->excluded->len
                          ? inquiry_judge(inquiry, candidate, &candidate->verdict.alone)
                          : candidate->verdict;
    double slack = retest_slack(inquiry, candidate, &verdict);
    if (verdict.alone.direction != candidate->verdict.alone.direction || !verdict.matters ||
        candidates_p(scan, inquiry->dossier, candidate, verdict.z) > FALSE_ALARM_RATE * slack ||
        (bearing.sweep &&
         !stands_out_of_sweep(scan, inquiry->dossier, candidate, &verdict, bearing.sweep)))
        return 0;
    return verdict.gain;
}

static double excess_of(const Candidate *candidate) {
    return candidate->verdict.alone.observed - candidate->verdict.alone.expected;
}

static double log_ratio(const Candidate *candidate) {
    return fabs(
        log((candidate->verdict.alone.observed + 1) / (candidate->verdict.alone.expected + 1)));
}

/* Whether the two together are as usual in every stretch of the window. */
static gboolean cancel_out(const Inquiry *inquiry, const Candidate *a, const Candidate *b) {
    const Judge *judge = inquiry->judge;
    const Change *run = &a->verdict.alone;
    guint longer = MAX(change_length(run), change_length(&b->verdict.alone));
    double balance = -excess_of(b) / excess_of(a);
    double entity_rows = cells_sum(judge->scan, judge->whole.cells, 0, run->first, run->last + 1);
    if (change_overlap(run, &b->verdict.alone) < 0.8 * longer || balance < 0.7 || balance > 1.4 ||
        fabs(excess_of(a)) < LEAST_SHIFT * entity_rows)
        return FALSE;
    rollup_read(judge->norms->rollup, a->segment.parts[0], inquiry->cells);
    rollup_add(judge->norms->rollup, b->segment.parts[0], inquiry->cells);
    Track both;
    judge_fit(judge, &(Subject){0, a->segment, inquiry->cells}, ALONE, &both);
    /* What appears is news in its own right, unless something ended and only changed its name. */
    if (a->verdict.is_new ? b->verdict.alone.observed > 0 : b->verdict.is_new && run->observed > 0)
        return FALSE;
    return change_find(&both, judge->scan->timeline.history, judge->scan->timeline.periods - 1).z <
           2.5;
}

/* Rows that left one value for another of the same dimension are one incident. It is told from the
 * side that changed by the greater ratio. */
static void find_counterpart(const Inquiry *inquiry, Finding *finding) {
    const GArray *candidates = inquiry->dossier->candidates;
    const Candidate *own = &finding->change;
    for (guint i = 0; !own->measure && own->segment.count == 1 && i < candidates->len; i++) {
        Candidate other = g_array_index(candidates, Candidate, i);
        if (other.measure || other.segment.count != 1 ||
            other.segment.parts[0]->dimension != own->segment.parts[0]->dimension ||
            !cancel_out(inquiry, own, &other) || !remaining_gain(inquiry, &other))
            continue;
        other.p = MIN(other.p, own->p);
        gboolean swap = other.verdict.matters && log_ratio(&other) > log_ratio(own);
        relate(finding, swap ? own : &other);
        if (swap)
            finding->change = other;
        return;
    }
}

/* Names a value of another dimension that holds most of the extra rows, and that rose steeply
 * itself. It is what a reader would look for next. */
static void find_bulk(const Inquiry *inquiry, Finding *finding) {
    const Dossier *dossier = inquiry->dossier;
    const Candidate *own = &finding->change;
    const Change *run = &own->verdict.alone;
    Mask mask = joint_mask(dossier, &own->segment);
    double best = 0;
    for (guint i = 0; !own->measure && own->segment.count < 2 && run->direction > 0 &&
                      i < dossier->candidates->len;
         i++) {
        const Candidate *other = &g_array_index(dossier->candidates, Candidate, i);
        Mask other_mask = joint_mask(dossier, &other->segment);
        if (other->segment.count != 1 || other_mask == mask || !candidates_agree(own, other) ||
            !other->verdict.matters)
            continue;
        joint_read(inquiry->judge->scan, dossier, mask | other_mask, NULL, inquiry->cells);
        double rows = cells_sum(inquiry->judge->scan, inquiry->cells, 0, run->first, run->last + 1);
        double usual_share = other->verdict.alone.expected / MAX(other->verdict.alone.observed, 1);
        gboolean is_same_rows = rows >= 0.97 * MAX(run->observed, other->verdict.alone.observed);
        if (!is_same_rows && rows >= 0.55 * run->observed && usual_share < 0.25 &&
            other->verdict.gain > best) {
            best = other->verdict.gain;
            finding->bulk = other->segment;
        }
    }
}

static void explain_measure(const Inquiry *inquiry, guint measure) {
    Dossier *dossier = inquiry->dossier;
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (guint i = 0; i < dossier->candidates->len; i++) {
        Candidate *candidate = &g_array_index(dossier->candidates, Candidate, i);
        if (candidate->measure == measure && candidate_passes(candidate))
            g_ptr_array_add(open, candidate);
    }
    /* Each round closes a candidate or tells an incident, and few of those are wanted. */
    for (guint told = 0; told < MOST_FINDINGS;) {
        Candidate *best = NULL;
        double most = 0;
        for (guint i = open->len; i--;) {
            double gain = remaining_gain(inquiry, open->pdata[i]);
            if (gain <= 0)
                g_ptr_array_remove_index(open, i);
            else if (gain >= most)
                most = gain, best = open->pdata[i];
        }
        if (!best)
            return;
        Bearing bearing = find_bearing(inquiry, best, FALSE);
        Finding finding = {level_settle(inquiry, best, !bearing.sweep)};
        gboolean is_narrower =
            finding.change.segment.count >= best->segment.count &&
            joint_mask(dossier, &finding.change.segment) != joint_mask(dossier, &best->segment);
        gboolean is_new = finding.change.verdict.matters &&
                          !find_bearing(inquiry, &finding.change, FALSE).is_told;
        if (!is_new || !is_narrower)
            g_ptr_array_remove(open, best);
        if (!is_new)
            continue;
        find_counterpart(inquiry, &finding);
        find_bulk(inquiry, &finding);
        g_array_append_val(dossier->findings, finding);
        told++;
    }
}

static int most_important_first(gconstpointer first, gconstpointer second) {
    double a = ((const Finding *)first)->change.verdict.gain,
           b = ((const Finding *)second)->change.verdict.gain;
    return (a < b) - (a > b);
}

static gboolean are_siblings(const Candidate *a, const Candidate *b) {
    return a->measure && a->segment.count == 1 && b->segment.count == 1 && candidates_agree(a, b) &&
           a->segment.parts[0]->dimension == b->segment.parts[0]->dimension;
}

/* A measure that moves at once for many values of one dimension, as a head wind slows many routes,
 * has one cause that no column names. It is told once. */
static void fold_siblings(GArray *findings) {
    for (guint i = 0; i < findings->len; i++) {
        Finding *lead = &g_array_index(findings, Finding, i);
        guint siblings = 1;
        for (guint j = i + 1; j < findings->len; j++)
            siblings += are_siblings(&lead->change, &g_array_index(findings, Finding, j).change);
        for (guint j = i + 1; siblings > MOST_SIBLINGS && j < findings->len; j++) {
            const Candidate *other = &g_array_index(findings, Finding, j).change;
            if (are_siblings(&lead->change, other)) {
                relate(lead, other);
                g_array_remove_index(findings, j--);
            }
        }
    }
}

void explain_entity(const Judge *judge, Dossier *dossier) {
    const Scan *scan = judge->scan;
    dossier->findings = g_array_new(FALSE, FALSE, sizeof(Finding));
    if (!dossier->joint)
        return;
    g_autofree double *cells = cells_new(scan), *with_rest = cells_new(scan);
    g_autoptr(GArray) excluded = g_array_new(FALSE, FALSE, sizeof(Mask));
    for (guint i = 0; i < dossier->pairs->len; i++)
        test_pair(judge, dossier, g_array_index(dossier->pairs, Segment, i), 0, cells);
    for (guint m = 0; m < scan->measure_count; m++) {
        if (scan->measures[m].family != FAMILY_OPAQUE)
            test_crossings(judge, dossier, m, cells);
    }
    for (guint m = 0; m < scan->measure_count; m++)
        explain_measure(&(Inquiry){judge, dossier, excluded, cells, with_rest}, m);
    g_array_sort(dossier->findings, most_important_first);
    fold_siblings(dossier->findings);
    g_array_set_size(dossier->findings, MIN(dossier->findings->len, MOST_FINDINGS));
}
