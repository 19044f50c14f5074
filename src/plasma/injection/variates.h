/* variates.h: functions of a batch of random numbers, on SIMD vectors. They may overwrite a column's entries
 * past `count`. */
#pragma once

/* New particles are made in batches of up to this many. A column has one number for each. */
enum { RP_SOURCE_BATCH = 128 };
typedef double rp_batch_column[RP_SOURCE_BATCH];

/* Turns four columns of uniform numbers into three of standard normal ones, as rp_to_normal does. */
void rp_make_normal(int count, rp_batch_column draws[4]);
/* The inverse of the normal distribution. Unlike the Box-Muller transform, it keeps evenly spread numbers
 * evenly spread. */
void rp_take_normal_quantiles(int count, rp_batch_column shares);
void rp_take_logarithms(int count, rp_batch_column values);
/* The cosines and sines of 2 pi times the turns. */
void rp_find_phasors(int count, rp_batch_column turns, rp_batch_column cosines, rp_batch_column sines);
