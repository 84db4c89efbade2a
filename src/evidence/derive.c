/* Finds a figure as a difference, ratio, sum or change of the values behind the figures near it.
 *
 * Enough values combine into anything. So the search widens in steps, and stops when a made-up
 * figure of the same precision would be too likely to pass. */
#include "evidence/patterns.h"
#include "evidence/support.h"

#include <math.h>

#define LIKELIEST_CHANCE 0.1
#define NEARBY_FIGURES 24

static Pattern comparing = {
    "(?i)\\b(?:more|fewer|less|higher|lower|longer|shorter|above|below|ahead|behind|gap|differ\\w*|"
    "spread|by|extra|additional|excess|up|down|increase|decrease|drop|rise|jump|remaining|other|"
    "rest|change|vs|than|made up|recover\\w*|short)\\b|Δ"};
static Pattern adding = {"(?i)\\b(?:total\\w*|combined|together|both|sum|all|across|between|"
                         "overall|two|three|four|five|top|plus|and)\\b"};
static Pattern averaging = {"(?i)\\b(?:average\\w*|mean|per|a day|each|every)\\b"};

/* A value, and how the answer rounded it. */
typedef struct {
    const Fact *fact;
    double written; /* in the fact's own unit; its value if the answer does not state it */
} Operand;

typedef struct {
    Operand items[MOST_TERMS];
    guint count;
} Pool;

typedef struct {
    const Quantity *quantity;
    gboolean compares, adds, averages;
    Support found;
    double miss;
    double near_misses; /* results of about the same size, any of which might have been hit */
} Search;

static void pool_add(Pool *pool, const Fact *fact, double written) {
    for (guint i = 0; i < pool->count; i++) {
        if (pool->items[i].fact == fact)
            return;
    }
    if (pool->count < MOST_TERMS && !fact->is_key)
        pool->items[pool->count++] = (Operand){fact, written};
}

static void try_factor(Search *search, Operation operation, const Operand *operands, guint count,
                       double factor) {
    const Quantity *quantity = search->quantity;
    double exact[MOST_TERMS], written[MOST_TERMS];
    for (guint i = 0; i < count; i++) {
        exact[i] = operands[i].fact->value;
        written[i] = operands[i].written;
    }
    double value = operation_apply(operation, exact, count) * factor,
           rounded = operation_apply(operation, written, count) * factor;
    if (!quantity_covers(quantity, value) && !quantity_covers(quantity, rounded)) {
        search->near_misses += fabs(value - quantity->value) <= 0.5 * quantity->value;
        return;
    }
    double miss = fabs(value - quantity->value);
    if (search->found.count && miss >= search->miss)
        return;
    search->found = (Support){operation, .count = count, .factor = factor};
    search->miss = miss;
    for (guint i = 0; i < count; i++)
        search->found.terms[i] = operands[i].fact;
}

/* For operations whose result is in the unit of their terms. */
static void try_in_unit(Search *search, Operation operation, const Operand *operands, guint count) {
    double factors[4];
    for (guint i = 0, n = support_factors(operands->fact, search->quantity, factors); i < n; i++)
        try_factor(search, operation, operands, count, factors[i]);
}

static gboolean in_same_column(const Fact *a, const Fact *b) {
    return a->column && !g_strcmp0(a->column, b->column) &&
           !g_strcmp0(a->exhibit->meaning, b->exhibit->meaning);
}

static gboolean is_whole(const Fact *fact) {
    return fact->value == floor(fact->value);
}

/* Counts go with counts, and means and shares with their own kind. */
static gboolean are_alike(const Fact *a, const Fact *b) {
    return in_same_column(a, b) ||
           (a->exhibit == b->exhibit && a->exhibit->recipe && a->share == b->share) ||
           ((a->share == SHARE_FRACTION) == (b->share == SHARE_FRACTION) &&
            (is_whole(a) == is_whole(b) || a->share == b->share));
}

static void try_pair(Search *search, const Operand pair[2], gboolean is_first_order) {
    const Fact *a = pair[0].fact, *b = pair[1].fact;
    UnitKind unit = search->quantity->unit;
    if (unit == UNIT_TIMES || (unit != UNIT_PERCENT && unit != UNIT_POINTS && search->averages))
        try_factor(search, OPERATION_RATIO, pair, 2, 1);
    if (!are_alike(a, b))
        return;
    if (unit == UNIT_PERCENT) {
        try_factor(search, OPERATION_RATIO, pair, 2, 100);
        try_factor(search, OPERATION_CHANGE, pair, 2, 100);
        if (is_whole(a) && is_whole(b))
            try_factor(search, OPERATION_SHARE, pair, 2, 100);
    }
    if (unit == UNIT_TIMES || !is_first_order)
        return;
    if (search->compares || unit == UNIT_POINTS || search->quantity->sign)
        try_in_unit(search, OPERATION_DIFFERENCE, pair, 2);
    if (search->adds && unit != UNIT_POINTS)
        try_in_unit(search, OPERATION_SUM, pair, 2);
}

/* All the pool's values of one column: their sum, their mean, and the first one's share of them. */
static void try_column(Search *search, const Pool *pool, guint first) {
    Operand column[MOST_TERMS] = {pool->items[first]};
    guint count = 1;
    gboolean is_first_of_column = TRUE;
    for (guint i = 0; i < pool->count; i++) {
        if (i != first && in_same_column(pool->items[i].fact, column->fact) &&
            pool->items[i].fact->exhibit == column->fact->exhibit) {
            column[count++] = pool->items[i];
            is_first_of_column &= i > first;
        }
    }
    UnitKind unit = search->quantity->unit;
    if (count > 2 && unit == UNIT_PERCENT && is_whole(column->fact))
        try_factor(search, OPERATION_SHARE, column, count, 100);
    if (count > 2 && is_first_of_column && search->adds && unit != UNIT_TIMES)
        try_in_unit(search, OPERATION_SUM, column, count);
    if (count > 1 && is_first_of_column && search->averages && unit != UNIT_TIMES)
        try_in_unit(search, OPERATION_MEAN, column, count);
}

/* `stated` of the pool's values are in the answer. Those that are not combine only within a row or
 * a column. Returns whether it is safe to search further. */
static gboolean search_pool(Search *search, const Pool *pool, guint stated, gboolean is_nearest) {
    search->near_misses = 0;
    for (guint a = 0; a < pool->count; a++) {
        const Fact *first = pool->items[a].fact;
        for (guint b = 0; b < pool->count; b++) {
            const Fact *second = pool->items[b].fact;
            gboolean in_same_row = first->exhibit == second->exhibit && first->row == second->row;
            if (a != b &&
                ((a < stated && b < stated) || in_same_row || in_same_column(first, second)))
                try_pair(search, (Operand[]){pool->items[a], pool->items[b]}, a < b);
        }
        try_column(search, pool, a);
        if (a < stated && search->quantity->unit == UNIT_PERCENT && first->share != SHARE_NEVER)
            try_in_unit(search, OPERATION_COMPLEMENT, &pool->items[a], 1);
    }
    const Quantity *quantity = search->quantity;
    double chance =
        search->near_misses * (quantity->high - quantity->low) / MAX(quantity->value, 1e-12);
    if (chance > (is_nearest ? 6 : 1) * LIKELIEST_CHANCE)
        search->found.count = 0;
    return !search->found.count;
}

typedef enum { IN_SENTENCE, IN_COLUMN, IN_LINE, NEARBY, REACH_COUNT } Reach;

static gboolean is_within(const Layout *layout, Reach reach, gsize at, gsize other) {
    const Line *line = layout_line(layout, at), *other_line = layout_line(layout, other);
    switch (reach) {
    case IN_SENTENCE:
        return span_holds(layout_sentence(layout, at), other);
    case IN_COLUMN:
        return line->header >= 0 && other_line->header == line->header &&
               layout_column_header(layout, at).start == layout_column_header(layout, other).start;
    case IN_LINE:
        return line == other_line;
    default:
        return ABS((int)line->block - (int)other_line->block) <= 1;
    }
}

static void gather_stated(Pool *pool, const Reading *reading, const Support *supports, guint index,
                          Reach reach) {
    const Quantity *all = (const Quantity *)reading->quantities->data;
    pool->count = 0;
    for (guint step = 1; step <= 2 * (reach == IN_COLUMN ? 10 * NEARBY_FIGURES : NEARBY_FIGURES);
         step++) {
        guint other = step % 2 ? index - (step + 1) / 2 : index + step / 2;
        if (other >= reading->quantities->len ||
            !is_within(reading->layout, reach, all[index].start, all[other].start))
            continue;
        const Support *support = &supports[other];
        if (support->count && support->operation == OPERATION_VALUE)
            pool_add(pool, support->terms[0],
                     copysign(all[other].value / support->factor, support->terms[0]->value));
    }
}

/* The other values in the rows that the sentence names or quotes. */
static void gather_unstated(Pool *pool, Ledger *ledger, const Reading *reading, Span sentence) {
    guint stated = pool->count;
    for (guint i = 0; i < ledger->facts->len; i++) {
        const Fact *fact = &g_array_index(ledger->facts, Fact, i);
        const Exhibit *exhibit = fact->exhibit;
        gboolean is_near = reading_names(reading, sentence, fact->labels) ||
                           (exhibit->handle && result_row_count(exhibit->handle->result) == 1);
        for (guint s = 0; !is_near && s < stated; s++)
            is_near =
                pool->items[s].fact->exhibit == exhibit && pool->items[s].fact->row == fact->row;
        if (is_near && fact->row != WHOLE_RESULT && !ledger_fact_is_typed(ledger, fact))
            pool_add(pool, fact, fact->value);
    }
}

Support support_derive(Ledger *ledger, const Reading *reading, const Support *supports,
                       guint index) {
    const Layout *layout = reading->layout;
    const Quantity *quantity = &g_array_index(reading->quantities, Quantity, index);
    Span sentence = layout_sentence(layout, quantity->start),
         header = layout_column_header(layout, quantity->start);
    g_autofree char *words = g_strdup_printf(
        "%.*s %.*s", (int)MIN(sentence.end - sentence.start, 2000), layout->text + sentence.start,
        (int)(header.end - header.start), layout->text + header.start);
    gsize length = strlen(words);
    Search search = {quantity, pattern_occurs(&comparing, words, 0, length),
                     pattern_occurs(&adding, words, 0, length),
                     pattern_occurs(&averaging, words, 0, length)};
    Pool pool;
    for (Reach reach = IN_SENTENCE; reach < REACH_COUNT; reach++) {
        gather_stated(&pool, reading, supports, index, reach);
        if (!search_pool(&search, &pool, pool.count, reach == IN_SENTENCE))
            return search.found;
    }
    gather_stated(&pool, reading, supports, index, IN_SENTENCE);
    guint stated = pool.count;
    gather_unstated(&pool, ledger, reading, sentence);
    search_pool(&search, &pool, stated, FALSE);
    return search.found;
}
