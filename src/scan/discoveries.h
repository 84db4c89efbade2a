/* Benjamini-Hochberg across entities, so that a thousand quiet ones do not yield sixty findings. */
#pragma once

#include "scan/explain.h"

/* Withdraws the candidates that could not be kept even if every other became a finding. */
void discoveries_drop_hopeless(Dossier *dossiers, guint entities);

/* Removes the findings that are too likely to be false. It counts distinct incidents: on raw tests,
 * one storm's many echoes would lower the bar for all. */
void discoveries_control(Dossier *dossiers, guint entities);
