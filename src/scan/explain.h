/* Turns an entity's candidates into findings, one for each incident.
 *
 * It takes the candidate that explains most, settles whether a wider or narrower segment is the
 * real place of the change, takes that segment's rows out, and tests the others again. */
#pragma once

#include "scan/joint.h"

#define MOST_RELATED 3

typedef struct {
    Candidate change;
    /* Other faces of the same incident: where the rows went, or a measure that follows this one. */
    Candidate related[MOST_RELATED];
    guint related_count;
    Segment bulk; /* where most of its rows are, if that is telling */

} Finding;

/* Fills dossier->findings, the most important first. The judge must have the entity open. */
void explain_entity(const Judge *judge, Dossier *dossier);

/* Fills `cells` with all of a segment's rows. */
void explain_read_segment(const Judge *judge, const Dossier *dossier, const Segment *segment,
                          double *cells);
