/* lane_fft.h: discrete Fourier transforms of as many complex lines as a vector has lanes.
 *
 * Lanes never mix, so a line's result does not depend on the lines beside it. */
#pragma once
#define RP_VECTORISED
#include "rapidity/math/row_ends.h"

typedef struct rp_lane_fft rp_lane_fft;

rp_lane_fft *rp_lane_fft_create(int length);
void rp_lane_fft_destroy(rp_lane_fft *fft); /* accepts NULL */

/* Transforms in place, and leaves the results out of order. Threads may share `fft`. */
void rp_lane_fft_run(const rp_lane_fft *fft, rp_complex *lines);
/* Result k is lines[places[k]]: the sum over j of x_j exp(-2 pi i j k / length) if `forward`, and otherwise
 * that with exp(+2 pi i j k / length). */
const int *rp_lane_fft_places(const rp_lane_fft *fft, bool forward);

/* The same sums as rp_lane_fft_run, from entries that lie at the forward places. They come out in order. */
void rp_lane_fft_run_transposed(const rp_lane_fft *fft, rp_complex *lines);

RP_HD bool rp_lines_are_zero(const rp_complex *lines, int length)
{
    for (int n = 0; n < length; n++)
        if (rp_any((lines[n].re != 0.0) | (lines[n].im != 0.0)))
            return false;
    return true;
}

/* At most RP_LANES lines of an array. */
typedef struct {
    double *first;
    int64_t stride; /* doubles */
    int count;
} rp_line_chunk;

/* Copies neighbouring complex lines into the lanes, and fetches the next chunk. */
void rp_load_lines(rp_line_chunk part, int length, rp_complex *lines);
/* Copies them back from the `places`. Without those, it turns the results of rp_lane_fft_run_transposed into
 * a backward transform's. */
void rp_store_lines(rp_line_chunk part, int length, const rp_complex *lines, const int *places);

/* Sets `root` to the real and imaginary part of exp(-2 pi i turns / period). */
void rp_root_of_unity(int64_t turns, int64_t period, double root[2]);
