/* A value that a right answer states. */
#pragma once

#include "data/engine.h"
#include "evidence/quantity.h"

typedef enum { EXPECT_NAME, EXPECT_DATE, EXPECT_NUMBER } ExpectedKind;

typedef struct {
    ExpectedKind kind;
    char *text; /* a date is YYYY-MM-DD */

    double value;
    double last_digit; /* the size of the last digit written; 0 for a computed value */
    gboolean is_whole; /* a computed integer */
    UnitKind unit;
    double unit_size;

    GHashTable *rivals; /* of a name: the other values of its kind */
} Expected;

/* An empty list that owns its Expected entries. */
GPtrArray *expected_list_new(void);

/* Digits in quotes are a name, such as a postcode. */
void expected_add_written(GPtrArray *list, const char *text, gboolean is_quoted);
/* Adds the cells of one row or one column. `unit` may be NULL. Fails with ERROR_USAGE. */
gboolean expected_add_result(GPtrArray *list, const Result *result, const char *unit,
                             GError **error);

/* 0.1 for "35.9", and 1000 for "111k". `text` is what the quantity was found in. */
double quantity_last_digit(const Quantity *quantity, const char *text);
