/* Finds a figure as a difference, ratio, sum or change of the values behind the figures near it.
 *
 * Enough values combine into anything. So the search widens in steps, an operation is tried only
 * where the words suggest it, and a match is refused when a made-up figure of the same precision
 * would be too likely to find one. */
#include "evidence/patterns.h"
#include "evidence/support.h"

#include <math.h>

#define LIKELIEST_CHANCE 0.1
#define LIKELIEST_CHANCE_IN_SENTENCE 0.5
#define NEARBY_FIGURES 24
#define MOST_OPERANDS 40

static Pattern comparing = {
    "(?i)\\b(?:more|fewer|less|higher|lower|longer|shorter|above|below|ahead|behind|gap|differ\\w*|"
    "spread|swing|apart|by|extra|add\\w*|excess|up|down|increas\\w*|decreas\\w*|drop\\w*|rise|"
    "jump\\w*|"
    "gain\\w*|sav\\w+|los[st]|remain\\w*|other|rest|change|delta|vs|than|recover\\w*|short\\w*|"
    "margin)\\b|Δ"};
static Pattern adding = {"(?i)\\b(?:total\\w*|combined|together|both|sum|all|across|between|"
                         "overall|two|three|four|five|top|plus|cumulative)\\b"};
static Pattern averaging = {"(?i)\\b(?:per|a day|each|every|average)\\b"};

/* One value or a sum of values, and how the answer rounded it. */
typedef struct {
    const Fact *facts[MOST_TERMS / 2];
    guint count;
    double value, written; /* in the facts' own unit */
    gboolean is_stated;
    gboolean is_of_stated; /* a sum of figures that are */
} Operand;

typedef struct {
    Operand items[MOST_OPERANDS];
    guint count;
} Pool;

typedef struct {
    const Quantity *quantity;
    gboolean compares, adds, averages;
    Support found;
    double miss;
    double near_misses; /* results of about the same size, any of which might have been hit */
} Search;

static void operand_add(Operand *operand, const Fact *fact, double written) {
    if (operand->count < G_N_ELEMENTS(operand->facts))
        operand->facts[operand->count++] = fact;
    else
        written = operand->value = NAN; /* too long a sum to keep as evidence */
    operand->value += fact->value;
    operand->written += written;
}

static void pool_add(Pool *pool, const Operand *operand) {
    for (guint i = 0; i < pool->count; i++) {
        if (pool->items[i].value == operand->value &&
            (pool->items[i].facts[0] == operand->facts[0] || operand->count > 1))
            return;
    }
    if (pool->count < MOST_OPERANDS && operand->count && !isnan(operand->value) &&
        !operand->facts[0]->is_key)
        pool->items[pool->count++] = *operand;
}

/* `b` may be NULL. */
static void try_factor(Search *search, Operation operation, const Operand *a, const Operand *b,
                       double factor) {
    const Quantity *quantity = search->quantity;
    double scale = factor / (operation == OPERATION_MEAN ? a->count : 1);
    double value =
        operation_apply(operation, (double[]){a->value, b ? b->value : 0}, 1 + (b != NULL), 1) *
        scale;
    double rounded =
        operation_apply(operation, (double[]){a->written, b ? b->written : 0}, 1 + (b != NULL), 1) *
        scale;
    if (!quantity_covers(quantity, value) && !quantity_covers(quantity, rounded)) {
        search->near_misses += fabs(value - quantity->value) <= 0.5 * quantity->value;
        return;
    }
    double miss = fabs(value - quantity->value);
    if (search->found.count && miss >= search->miss)
        return;
    search->miss = miss;
    search->found = (Support){operation, .count = a->count + (b ? b->count : 0), .factor = factor,
                              .split = a->count};
    for (guint i = 0; i < search->found.count; i++)
        search->found.terms[i] = i < a->count ? a->facts[i] : b->facts[i - a->count];
}

/* For operations whose result is in the unit of their terms. */
static void try_in_unit(Search *search, Operation operation, const Operand *a, const Operand *b) {
    double factors[4];
    for (guint i = 0, n = support_factors(a->facts[0], search->quantity, factors); i < n; i++)
        try_factor(search, operation, a, b, factors[i]);
}

static gboolean in_same_column(const Fact *a, const Fact *b) {
    return a->column && !g_strcmp0(a->column, b->column) &&
           !g_strcmp0(a->exhibit->meaning, b->exhibit->meaning);
}

static gboolean in_same_row(const Fact *a, const Fact *b) {
    return a->exhibit == b->exhibit && a->row == b->row;
}

static gboolean is_count(const Fact *fact) {
    return fact->is_count || (fact->value == floor(fact->value) && fact->share != SHARE_FRACTION);
}

/* Counts go with counts, and means and shares with their own kind. */
static gboolean are_alike(const Fact *a, const Fact *b) {
    return in_same_column(a, b) || a->share == b->share || (is_count(a) && is_count(b));
}

static gboolean unit_differs(const Fact *a, const Fact *b) {
    double size;
    return a->column && b->column &&
           unit_in_name(a->column, &size) != unit_in_name(b->column, &size);
}

static void try_pair(Search *search, const Operand *a, const Operand *b, gboolean is_first_order) {
    const Fact *first = a->facts[0], *second = b->facts[0];
    UnitKind unit = search->quantity->unit;
    gboolean is_share = unit == UNIT_PERCENT || unit == UNIT_POINTS;
    if (!is_share && unit != UNIT_TIMES && search->averages && is_count(second) &&
        !in_same_column(first, second) && a->value > b->value)
        try_factor(search, OPERATION_RATIO, a, b, 1);
    /* Values of different columns are compared within a row, or as a part of a whole. */
    if (!are_alike(first, second) ||
        !(in_same_column(first, second) || in_same_row(first, second) ||
          (is_count(first) && is_count(second)) || first->exhibit != second->exhibit))
        return;
    if (unit == UNIT_TIMES && fabs(a->value) > fabs(b->value) &&
        search->quantity->high - search->quantity->low < search->quantity->value)
        try_factor(search, OPERATION_RATIO, a, b, 1);
    if (unit == UNIT_PERCENT) {
        if (fabs(a->value) < fabs(b->value))
            try_factor(search, OPERATION_RATIO, a, b, 100);
        if (a->count == b->count)
            try_factor(search, OPERATION_CHANGE, a, b, 100);
        if (is_count(first) && is_count(second) && a->is_stated && b->is_stated)
            try_factor(search, OPERATION_SHARE, a, b, 100);
    }
    if (unit == UNIT_TIMES || !is_first_order)
        return;
    gboolean both_stated = a->is_stated && b->is_stated;
    if (!both_stated && !in_same_column(first, second) &&
        (is_count(first) != is_count(second) || first->share != second->share ||
         unit_differs(first, second)))
        return;
    if (search->compares || unit == UNIT_POINTS ||
        (search->quantity->sign && (search->quantity->sign > 0 || a->value > 0)) ||
        (both_stated && is_count(first) && !is_share))
        try_in_unit(search, OPERATION_DIFFERENCE, a, b);
    gboolean adds_column = (search->adds || (both_stated && is_count(first))) &&
                           unit != UNIT_POINTS && in_same_column(first, second);
    if (adds_column || (search->adds && both_stated && !is_share))
        try_in_unit(search, OPERATION_SUM, a, b);
}

/* Adds the sum of each column that has several stated values in the pool. */
static void add_stated_sums(Pool *pool) {
    for (guint first = 0, count = pool->count; first < count; first++) {
        Operand sum = {.is_of_stated = TRUE};
        const Fact *fact = pool->items[first].facts[0];
        for (guint i = 0; i < count; i++) {
            const Operand *item = &pool->items[i];
            if (item->count == 1 && item->is_stated && item->facts[0]->exhibit == fact->exhibit &&
                in_same_column(item->facts[0], fact))
                operand_add(&sum, item->facts[0], item->written);
        }
        if (sum.count > 2 || (sum.count == 2 && count > 2))
            pool_add(pool, &sum);
    }
}

/* Returns whether the figure was found. */
static gboolean search_pool(Search *search, const Pool *pool, double likeliest_chance) {
    UnitKind unit = search->quantity->unit;
    search->near_misses = 0;
    for (const Operand *a = pool->items; a < pool->items + pool->count; a++) {
        for (const Operand *b = pool->items; b < pool->items + pool->count; b++) {
            /* What the answer does not state combines only within a row or a column, or with a
             * total. */
            gboolean may_combine =
                (a->is_stated && b->is_stated) || in_same_column(a->facts[0], b->facts[0]) ||
                (a->count + b->count == 2 ? in_same_row(a->facts[0], b->facts[0])
                                          : unit == UNIT_PERCENT && a->value < b->value);
            if (a != b && may_combine &&
                (a->count + b->count == 2 || unit == UNIT_PERCENT ||
                 (a->is_stated && b->is_stated) || search->compares))
                try_pair(search, a, b, a < b);
        }
        if (a->count > 1 && unit != UNIT_TIMES &&
            (search->adds || (unit != UNIT_PERCENT &&
                              (is_count(a->facts[0]) || a->is_of_stated || fabs(a->value) > 1000))))
            try_in_unit(search, OPERATION_SUM, a, NULL);
        if (a->count > 1 && unit != UNIT_TIMES && search->averages && a->facts[0]->is_count)
            try_in_unit(search, OPERATION_MEAN, a, NULL);
        if (a->count == 1 && a->is_stated && unit == UNIT_PERCENT &&
            a->facts[0]->share != SHARE_NEVER && a->value <= 100)
            try_in_unit(search, OPERATION_COMPLEMENT, a, NULL);
    }
    const Quantity *quantity = search->quantity;
    if (search->near_misses * (quantity->high - quantity->low) > likeliest_chance * quantity->value)
        search->found.count = 0;
    return search->found.count > 0;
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
        if (other >= MIN(reading->quantities->len, MOST_FIGURES) ||
            !is_within(reading->layout, reach, all[index].start, all[other].start))
            continue;
        const Support *support = &supports[other];
        Operand operand = {.is_stated = TRUE};
        for (guint i = 0; i < support->count && (support->operation == OPERATION_VALUE ||
                                                 support->operation == OPERATION_SUM);
             i++)
            operand_add(&operand, support->terms[i], 0);
        operand.written =
            operand.count ? copysign(all[other].value / support->factor, operand.value) : 0;
        pool_add(pool, &operand);
    }
    add_stated_sums(pool);
}

/* The other values in the rows that the sentence names or quotes. */
static void gather_rows(Pool *pool, Ledger *ledger, const Reading *reading, Span sentence) {
    guint stated = pool->count;
    for (guint i = 0; i < ledger->facts->len; i++) {
        const Fact *fact = &g_array_index(ledger->facts, Fact, i);
        const Exhibit *exhibit = fact->exhibit;
        gboolean is_near =
            reading_names(reading, sentence, fact->labels) ||
            (exhibit->recipe && !g_str_has_prefix(fact->column, "period_") && !stated) ||
            (exhibit->handle && result_row_count(exhibit->handle->result) <= 2);
        for (guint s = 0; !is_near && s < stated; s++)
            is_near = in_same_row(pool->items[s].facts[0], fact);
        if (is_near && fact->row != WHOLE_RESULT && !ledger_fact_is_typed(ledger, fact))
            pool_add(pool, &(Operand){{fact}, 1, fact->value, fact->value});
    }
}

/* The total of each column that the model saw whole, and each table's row count. */
static void gather_totals(Pool *pool, Ledger *ledger) {
    for (guint i = 0; i < ledger->facts->len; i++) {
        const Fact *first = &g_array_index(ledger->facts, Fact, i);
        const Exhibit *exhibit = first->exhibit;
        if (!exhibit->handle || first->row != 0 ||
            g_hash_table_size(exhibit->shown_rows) != result_row_count(exhibit->handle->result))
            continue;
        Operand total = {0};
        for (guint j = i; j < ledger->facts->len; j++) {
            const Fact *fact = &g_array_index(ledger->facts, Fact, j);
            if (fact->exhibit == exhibit && in_same_column(fact, first))
                operand_add(&total, fact, ledger_fact_is_typed(ledger, fact) ? NAN : fact->value);
        }
        if (total.count > 1 && !isnan(total.written) &&
            (is_count(first) || fabs(first->value) > 1000))
            pool_add(pool, &total);
    }
}

Support support_derive(Ledger *ledger, const Reading *reading, const Support *supports, guint index,
                       gboolean is_suspect) {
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
    g_autofree Pool *pool = g_new(Pool, 1);
    for (Reach reach = IN_SENTENCE; reach < REACH_COUNT; reach++) {
        gather_stated(pool, reading, supports, index, reach);
        if (search_pool(&search, pool,
                        reach == IN_SENTENCE ? LIKELIEST_CHANCE_IN_SENTENCE : LIKELIEST_CHANCE) ||
            (is_suspect && reach == IN_LINE))
            return search.found;
    }
    gather_stated(pool, reading, supports, index, IN_SENTENCE);
    gather_totals(pool, ledger);
    if (search_pool(&search, pool, LIKELIEST_CHANCE))
        return search.found;
    gather_stated(pool, reading, supports, index, IN_SENTENCE);
    gather_rows(pool, ledger, reading, sentence);
    search_pool(&search, pool, LIKELIEST_CHANCE);
    return search.found;
}
