/* What a mission says its data means: descriptions, units, metrics and known-good queries.
 * docs/meaning.md gives the format. */
#pragma once

#include "mission/front_matter.h"
#include "scan/scan.h"

/* A table, a column, a metric or a query. Each uses only some of the fields. */
typedef struct {
    PlacedText name, table, sql;
    char *description, *unit;
    GPtrArray *columns; /* of Term */
} Term;

typedef struct {
    GPtrArray *tables, *metrics, *queries; /* of Term */
    GPtrArray *scanned_metrics;            /* of Term: the names that scan.measures lists */
} Glossary;

Glossary *glossary_new(void);
void glossary_free(Glossary *glossary);

/* Reads the value of "tables", "metrics" or "queries". */
gboolean glossary_read(Glossary *glossary, FrontMatter *front, const char *key,
                       const yaml_node_t *value, GError **error);
gboolean glossary_read_scanned_metrics(Glossary *glossary, FrontMatter *front,
                                       const yaml_node_t *list, GError **error);
/* For the metrics that name no table. `table` may be NULL. */
void glossary_set_default_table(Glossary *glossary, const char *table);

/* Lends the table that a metric is computed on. Fails with ERROR_USAGE and the line. */
const Table *glossary_metric_table(const Term *metric, const Catalog *catalog, GError **error);

/* Checks every name and all SQL against the data, without reading rows. */
gboolean glossary_check(const Glossary *glossary, Engine *engine, GTimeSpan timeout, Cancel *cancel,
                        GError **error);

void glossary_append_for_model(GString *out, const Glossary *glossary);

/* scan_run() with the metrics as measures, and with "in" on each figure whose unit is known. */
json_t *glossary_scan(const Glossary *glossary, Engine *engine, const ScanSpec *spec,
                      ScanProgress progress, Cancel *cancel, GError **error);
