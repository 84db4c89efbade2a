/* What like tracks say about one track's noise. A few weeks are too short to measure it well, so
 * each track's own estimate is drawn towards that of the others in its dimension, and the more so
 * the more they agree (empirical Bayes). */
#pragma once

#include "scan/track.h"

typedef struct {
    double intercept, slope;
    double df; /* how many observations the line is worth; 0 when there is none */
} NoiseLine;

typedef struct {
    NoiseLine dispersion;  /* against a track's weight */
    NoiseLine persistence; /* against the share of its variance that chance does not explain */
} NoisePrior;

typedef struct {
    double weight;
    Noise noise;
} NoiseSample;

/* `samples` may be NULL. */
NoisePrior noise_learn(const GArray *samples);

/* Replaces the track's own noise by the blend. */
void noise_apply(Track *track, const NoisePrior *prior);
