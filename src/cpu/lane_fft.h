/* lane_fft.h: discrete Fourier transforms of as many complex lines as a vector has lanes.
 *
 * Lanes never mix, so a line's result does not depend on the lines beside it. */
#pragma once
#define RP_VECTORISED
#include "rapidity/math/complex.h"

typedef struct rp_lane_fft rp_lane_fft;

rp_lane_fft *rp_lane_fft_create(int length);
void rp_lane_fft_destroy(rp_lane_fft *fft); /* accepts NULL */

/* Transforms in place, and leaves the results out of order. Threads may share `fft`. */
void rp_lane_fft_run(const rp_lane_fft *fft, rp_complex *lines);
/* Result k is lines[places[k]]: the sum over j of x_j exp(-2 pi i j k / length) if `forward`, and otherwise
 * that with exp(+2 pi i j k / length). */
const int *rp_lane_fft_places(const rp_lane_fft *fft, bool forward);

/* Sets `root` to the real and imaginary part of exp(-2 pi i turns / period). */
void rp_root_of_unity(int64_t turns, int64_t period, double root[2]);
