/* Which changes many entities have in common. */
#pragma once

#include "scan/explain.h"

typedef struct Sharing Sharing;

Sharing *sharing_new(const Rollup *rollup, const Dossier *dossiers);
void sharing_free(Sharing *sharing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sharing, sharing_free)

/* {"entities", "of"} if much of the entities that have the segment saw this change, else NULL. */
json_t *sharing_describe(const Sharing *sharing, const Candidate *change);
