#include "scan/queries.h"

#include "data/sql_text.h"

#define INT64 "%" G_GINT64_FORMAT
#define SAMPLE_ROWS 6000
#define SAMPLED_BLOCKS 3
#define MOST_PAIRS_PER_ENTITY 200

static void append_user_filter(GString *out, const Scan *scan) {
    if (!scan->spec->where)
        return;
    g_autofree char *where = sql_without_comments(scan->spec->where);
    g_string_append_printf(out, " AND (%s)", where);
}

char *queries_extent(const Scan *scan, GTimeSpan bucket_width) {
    GString *sql = g_string_new(NULL);
    const char *time = scan->clock.sql;
    /* Years 1 to 9999. The offset keeps the division from rounding towards 1970. */
    g_string_printf(sql,
                    "SELECT max(epoch_us(%s)), count(*) FROM %s WHERE epoch_us(%s) BETWEEN "
                    "-62135596800000000 AND 253402214400000000",
                    time, scan->table->sql, time);
    append_user_filter(sql, scan);
    g_string_append_printf(sql,
                           " GROUP BY (epoch_us(%s) + 62135596800000000) // " INT64 " ORDER BY 1",
                           time, bucket_width);
    return g_string_free(sql, FALSE);
}

/* Microseconds from a row's time to the last one of the window. */
static char *distance_sql(const Scan *scan) {
    const Timeline *timeline = &scan->timeline;
    g_autofree char *wall = clock_wall_sql(&scan->clock, timeline->start[0], timeline->end);
    return g_strdup_printf("(" INT64 " - %s)", timeline->end - 1, wall);
}

/* FROM and WHERE for the periods from `first` on. */
static void append_source(GString *out, const Scan *scan, guint first) {
    const Timeline *timeline = &scan->timeline;
    g_autofree char *distance = distance_sql(scan);
    g_string_append_printf(out, " FROM %s WHERE ", scan->table->sql);
    clock_append_range(out, &scan->clock, timeline->start[first], timeline->end);
    GTimeSpan block = timeline->block_length * timeline->grain;
    if (timeline->grain < G_TIME_SPAN_DAY && block < timeline->stride)
        g_string_append_printf(out, " AND %s %% " INT64 " < " INT64, distance, timeline->stride,
                               block);
    if (timeline->grain < G_TIME_SPAN_DAY) {
        g_string_append_printf(out, " AND %s // " INT64 " IN (0", distance, timeline->stride);
        for (guint t = first; t < timeline->history; t += timeline->block_length)
            g_string_append_printf(out, ", " INT64,
                                   timeline_age(timeline, t) * timeline->grain / timeline->stride);
        g_string_append_c(out, ')');
    }
    if (timeline->unseen)
        g_string_append_printf(out, " AND %s %% " INT64 " >= " INT64, distance, timeline->stride,
                               timeline->unseen);
    append_user_filter(out, scan);
}

/* Rows are picked by a hash of their own values, so that every run sees the same ones. */
static char *sample_sql(const Scan *scan, const char *expressions) {
    const Timeline *timeline = &scan->timeline;
    guint first = timeline->periods;
    double rows = 0;
    while (first && (rows < SAMPLE_ROWS ||
                     first + (rows < MANY_ROWS ? SAMPLED_BLOCKS : 1) * timeline->block_length >
                         timeline->history))
        rows += timeline->rows[--first];
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "SELECT %s", expressions);
    append_source(sql, scan, first);
    g_string_append_printf(sql, " AND hash(hash(%s, %s)) %% %.0f = 0", scan->clock.sql, expressions,
                           MAX(1, rows / SAMPLE_ROWS));
    g_string_append_printf(sql, " LIMIT %d", 10 * SAMPLE_ROWS);
    return g_string_free(sql, FALSE);
}

char *queries_sample_columns(const Scan *scan, const GPtrArray *columns) {
    g_autoptr(GString) list = g_string_new(NULL);
    g_string_printf(list, "epoch_us(%s)", scan->clock.sql);
    for (guint i = 0; i < columns->len; i++) {
        const Column *column = columns->pdata[i];
        g_autofree char *name = sql_name(column->name);
        g_string_append_printf(list,
                               column->kind == TYPE_TIME   ? ", epoch_us(%s)"
                               : column_is_numeric(column) ? ", %s::DOUBLE"
                                                           : ", %s",
                               name);
    }
    return sample_sql(scan, list->str);
}

char *queries_sample_arguments(const Scan *scan, const GArray *measures) {
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < measures->len; i++) {
        const char *argument = g_array_index(measures, Measure, i).argument;
        g_string_append_printf(list, "%s(%s)::DOUBLE", i ? ", " : "", argument ? argument : "NULL");
    }
    return sample_sql(scan, list->str);
}

char *queries_check_measure(const Scan *scan, const Measure *measure) {
    return g_strdup_printf("SELECT (%s), count(*) FROM %s LIMIT 0", measure->sql, scan->table->sql);
}

/* The scanned rows. History is shown as it stood when it was as young as the window is now, so that
 * rows which have had less time to finish are not set against rows which have had more. */
static void append_comparable_rows(GString *out, const Scan *scan, guint first) {
    const Timeline *timeline = &scan->timeline;
    g_autofree char *distance = distance_sql(scan);
    g_autoptr(GString) replaced = g_string_new(NULL);
    g_autoptr(GString) hidden = g_string_new(NULL);
    for (guint i = 0; i < scan->end_times->len; i++) {
        const EndTime *end = &g_array_index(scan->end_times, EndTime, i);
        g_autofree char *name = sql_name(end->column->name);
        g_autofree char *known = g_strdup_printf(
            "(%s < " INT64 " OR epoch_us(%s) <= " INT64 " - %s // " INT64 " * " INT64 ")", distance,
            timeline->stride, name, end->known_until, distance, timeline->stride, timeline->stride);
        if (end->hides_open_rows)
            g_string_append_printf(hidden, " AND %s", known);
        else
            g_string_append_printf(replaced, "%sCASE WHEN %s THEN %s END AS %s",
                                   replaced->len ? ", " : " REPLACE (", known, name, name);
    }
    g_string_append_printf(out, "(SELECT *%s%s", replaced->str, replaced->len ? ")" : "");
    append_source(out, scan, first);
    g_string_append_printf(out, "%s)", hidden->str);
}

/* Each row's age in periods, entity, dimensions and measures' values, under fixed names. The
 * table's own columns come last, so that the engine renames those of them that have the same names.
 */
static void append_prepared_rows(GString *out, const Scan *scan, guint first,
                                 const GPtrArray *entities) {
    g_autofree char *by = scan->by ? sql_name(scan->by->name) : g_strdup("NULL::VARCHAR");
    g_autofree char *distance = distance_sql(scan);
    g_string_append_printf(out,
                           "(SELECT (%s // " INT64 ")::SMALLINT AS smew_age, %s AS smew_entity",
                           distance, scan->timeline.grain, by);
    for (guint i = 0; i < scan->dimension_count; i++)
        g_string_append_printf(out, ", %s AS smew_d%u", scan->dimensions[i].sql, i);
    for (guint i = 1; i < scan->measure_count; i++) {
        const Measure *measure = &scan->measures[i];
        if (measure->argument)
            g_string_append_printf(out, ", (%s)::DOUBLE AS smew_x%u", measure->argument, i);
        if (measure->log_scale > 0)
            g_string_append_printf(
                out, ", sign((%s)::DOUBLE) * ln(1 + abs((%s)::DOUBLE) / %.9e) AS smew_z%u",
                measure->argument, measure->argument, measure->log_scale, i);
    }
    g_string_append(out, ", * FROM ");
    g_string_append(out, entities ? "(FROM " : "");
    append_comparable_rows(out, scan, first);
    /* Before the values are worked out, since most rows go here. */
    if (entities) {
        g_string_append_printf(out, ") WHERE %s::VARCHAR IN (", by);
        for (guint i = 0; i < entities->len; i++)
            sql_append_string(g_string_append(out, i ? "," : ""), entities->pdata[i]);
        g_string_append_c(out, ')');
        if (g_ptr_array_find((GPtrArray *)entities, NULL, NULL))
            g_string_append_printf(out, " OR %s IS NULL", by);
    }
    g_string_append(out, ") AS smew_rows");
}

static void append_cell(GString *out, const Scan *scan, gboolean with_opaque) {
    g_string_append(out, ", count(*)");
    for (guint i = 1; i < scan->measure_count; i++) {
        const Measure *measure = &scan->measures[i];
        char tested = measure->log_scale > 0 ? 'z' : 'x';
        if (measure->family == FAMILY_OPAQUE) {
            g_string_append_printf(out, ", 1::DOUBLE, (%s)::DOUBLE",
                                   with_opaque ? measure->sql : "NULL");
            continue;
        }
        g_string_append_printf(out, ", count(smew_x%u), sum(smew_x%u)", i, i);
        if (measure->log_scale > 0)
            g_string_append_printf(out, ", sum(smew_z%u)", i);
        if (measure->family == FAMILY_MEAN)
            g_string_append_printf(out, ", sum(smew_%c%u * smew_%c%u)", tested, i, tested, i);
    }
}

/* Appends the index and the value of the first, or last, dimension in a row's grouping set. */
static void append_grouped_dimension(GString *out, const Scan *scan, guint32 grouped,
                                     gboolean last) {
    if (!grouped) {
        g_string_append(out, ", -1::BIGINT, NULL::VARCHAR");
        return;
    }
    for (int is_value = FALSE; is_value <= TRUE; is_value++) {
        g_string_append(out, ", CASE");
        for (guint step = 0; step < scan->dimension_count; step++) {
            guint i = last ? scan->dimension_count - 1 - step : step;
            if (!(grouped & 1U << i))
                continue;
            g_string_append_printf(out, " WHEN grouping(smew_d%u) = 0 THEN ", i);
            g_string_append_printf(out, is_value ? "smew_d%u::VARCHAR" : "%u::BIGINT", i);
        }
        g_string_append(out, is_value ? " END" : " ELSE -1 END");
    }
}

char *queries_rollup(const Scan *scan, gboolean with_entities) {
    GString *sql = g_string_new("SELECT smew_entity::VARCHAR");
    append_grouped_dimension(sql, scan, (1U << scan->dimension_count) - 1, FALSE);
    g_string_append(sql, ", smew_age::BIGINT");
    append_cell(sql, scan, TRUE);
    g_string_append(sql, " FROM ");
    append_prepared_rows(sql, scan, 0, NULL);
    g_string_append(sql, " GROUP BY GROUPING SETS (");
    g_string_append(sql, with_entities ? "(smew_entity, smew_age)" : "");
    for (guint i = 0; i < scan->dimension_count; i++)
        g_string_append_printf(sql, "%s(smew_entity, smew_age, smew_d%u)",
                               i || with_entities ? ", " : "", i);
    return g_string_free(g_string_append_c(sql, ')'), FALSE);
}

char *queries_pair_screen(const Scan *scan, guint first, double ratio) {
    g_autoptr(GString) sets = g_string_new(NULL);
    guint32 paired = 0;
    for (guint a = 0; a < scan->dimension_count; a++) {
        for (guint b = a + 1; b < scan->dimension_count; b++) {
            if (scan->dimensions[a].nested_with & 1U << b)
                continue;
            g_string_append_printf(sets, "%s(smew_entity, smew_d%u, smew_d%u)",
                                   sets->len ? ", " : "", a, b);
            paired |= 1U << a | 1U << b;
        }
    }
    if (!paired)
        return NULL;
    GString *sql = g_string_new("SELECT * FROM (SELECT smew_entity::VARCHAR AS entity");
    append_grouped_dimension(sql, scan, paired, FALSE);
    append_grouped_dimension(sql, scan, paired, TRUE);
    guint window = scan->timeline.periods - scan->timeline.history;
    g_string_append_printf(sql,
                           ", count(CASE WHEN smew_age < %u THEN 1 END) AS inside, count(*) - "
                           "count(CASE WHEN smew_age < %u THEN 1 END) AS earlier FROM ",
                           window, window);
    append_prepared_rows(sql, scan, first, NULL);
    g_autofree char *score =
        g_strdup_printf("abs(sqrt(inside + 0.375) - sqrt(earlier * %.9e + 0.375))", ratio);
    g_string_append_printf(
        sql,
        " GROUP BY GROUPING SETS (%s)) WHERE abs(inside - earlier * %.9e) >= 8 "
        "AND %s > 1.7 * sqrt(1 + %.9e) AND inside NOT BETWEEN 0.6 * earlier * %.9e "
        "AND 1.5 * earlier * %.9e QUALIFY row_number() OVER (PARTITION BY entity "
        "ORDER BY %s DESC, #2, #3, #4, #5) <= %d",
        sets->str, ratio, score, ratio, ratio, ratio, score, MOST_PAIRS_PER_ENTITY);
    return g_string_free(sql, FALSE);
}

/* The three lists of one dimension's marked values, side by side. FALSE if it has none. */
static gboolean append_marks(GString *out, const GArray *marked, guint dimension) {
    g_autoptr(GString) entities = g_string_new(NULL), values = g_string_new(NULL),
                       codes = g_string_new(NULL);
    for (guint i = 0; i < marked->len; i++) {
        const Marked *mark = &g_array_index(marked, Marked, i);
        if (mark->dimension != dimension)
            continue;
        sql_append_string(g_string_append(entities, codes->len ? "," : ""), mark->entity);
        sql_append_string(g_string_append(values, codes->len ? "," : ""), mark->value);
        g_string_append_printf(codes, "%s%u", codes->len ? "," : "", mark->code);
    }
    if (codes->len)
        g_string_append_printf(
            out,
            " LEFT JOIN (SELECT unnest([%s]::VARCHAR[]), unnest([%s]::VARCHAR[]), unnest([%s])) "
            "AS smew_m%u(smew_e, smew_v, smew_c) ON smew_m%u.smew_e IS NOT DISTINCT FROM "
            "smew_entity::VARCHAR AND smew_m%u.smew_v IS NOT DISTINCT FROM smew_d%u::VARCHAR",
            entities->str, values->str, codes->str, dimension, dimension, dimension, dimension);
    return codes->len > 0;
}

char *queries_joint(const Scan *scan, const GPtrArray *entities, const GArray *marked) {
    GString *sql = g_string_new("SELECT smew_entity::VARCHAR, smew_age::BIGINT");
    g_autoptr(GString) joins = g_string_new(NULL);
    g_autoptr(GString) keys = g_string_new("smew_entity, smew_age");
    for (guint i = 0; i < scan->dimension_count; i++) {
        if (append_marks(joins, marked, i)) {
            g_string_append_printf(sql, ", coalesce(smew_m%u.smew_c, 0)::BIGINT", i);
            g_string_append_printf(keys, ", smew_m%u.smew_c", i);
        } else {
            g_string_append(sql, ", 0::BIGINT");
        }
    }
    append_cell(sql, scan, FALSE);
    g_string_append(sql, " FROM ");
    append_prepared_rows(sql, scan, 0, entities);
    g_string_append_printf(sql, "%s GROUP BY %s", joins->str, keys->str);
    return g_string_free(sql, FALSE);
}

void queries_append_equals(GString *out, const Column *column, const char *value) {
    sql_append_name(out, column->name);
    g_string_append(out, value ? " = " : " IS ");
    if (value && (column->kind == TYPE_INTEGER || column->kind == TYPE_BOOLEAN))
        g_string_append(out, value);
    else
        sql_append_string(out, value);
}

char *queries_filter(const Scan *scan, guint first, guint last) {
    const Timeline *timeline = &scan->timeline;
    gint64 end = timeline->start[last] + timeline->grain;
    /* The cut needs stating only where rows lie beyond it. */
    if (end == timeline->end && timeline->unseen &&
        (timeline->stray_rows || timeline->newest >= end - timeline->unseen))
        end = clock_floor(end - timeline->unseen - 1, G_TIME_SPAN_SECOND) + G_TIME_SPAN_SECOND;
    GString *sql = g_string_new(NULL);
    clock_append_range(sql, &scan->clock, timeline->start[first], end);
    append_user_filter(sql, scan);
    return g_string_free(sql, FALSE);
}

char *queries_finding(const Scan *scan, const Measure *measure, const char *conditions) {
    g_autofree char *name = sql_name(measure->name);
    if (measure->family != FAMILY_OPAQUE)
        return g_strdup_printf("SELECT %s AS %s FROM %s WHERE %s", measure->sql, name,
                               scan->table->sql, conditions);
    g_autofree char *distance = distance_sql(scan);
    return g_strdup_printf("SELECT avg(smew_value) AS %s FROM (SELECT %s AS smew_value FROM %s "
                           "WHERE %s GROUP BY %s // " INT64 ")",
                           name, measure->sql, scan->table->sql, conditions, distance,
                           scan->timeline.grain);
}
