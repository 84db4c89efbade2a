/* The scan's result as JSON. docs/scan.md describes its fields. */
#pragma once

#include "scan/sharing.h"

/* Everything but the entities. */
json_t *output_scan(const Scan *scan);

/* The judge must have the entity open. */
json_t *output_entity(const Judge *judge, const Dossier *dossier, const Sharing *sharing);
