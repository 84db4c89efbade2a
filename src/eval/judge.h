/* Decides whether an answer states what its case expects. docs/evals.md has the rules. */
#pragma once

#include "eval/cases.h"

/* NULL for a right answer, and otherwise why it is not. */
char *judge_answer(const Case *item, const char *markdown);
