/* Prints what smew eval found. */
#pragma once

#include "eval/trial.h"

void eval_view_print_progress(const char *model, const Outcome *outcome, guint count, guint of);
void eval_view_print_json(const GPtrArray *trials);
void eval_view_print_table(const GPtrArray *trials);
/* What each case expects, with no model. */
void eval_view_print_cases(const Suite *suite, gboolean as_json);
