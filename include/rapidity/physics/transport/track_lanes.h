/* track_lanes.h: the tracks on which a function works at once: one per SIMD lane in a CPU file that defines
 * RP_VECTORISED, and otherwise a single one.
 *
 * A lane's result must not depend on the other lanes, or results would depend on the order of tracks. */
#pragma once
#include "rapidity/math/real.h"
#include "rapidity/physics/transport/solids.h"

#include <stddef.h>
#include <string.h>

/* Tracks and tables are loaded in rows of this many numbers. */
enum { RP_ROW = 8 };

#ifdef RP_VECTORISED

typedef uint64_t rp_words __attribute__((vector_size(sizeof(rp_real))));
typedef rp_words rp_lane_index;

/* The lanes from `count` on hold a spare copy of a track, which may be changed but must leave no trace. */
typedef struct {
    rp_track *const *at;
    int count;
} rp_track_lanes;

#define RP_EACH_LANE_OF(lane, mask)                                                                          \
    for (int lane##_bits = (int)rp_mask_bits(mask), (lane) = 0;                                              \
         lane##_bits != 0 && ((lane) = __builtin_ctz((unsigned)lane##_bits), true);                          \
         lane##_bits &= lane##_bits - 1)

RP_HD rp_track *rp_track_in(rp_track_lanes tracks, int lane)
{
    return tracks.at[lane];
}

RP_HD rp_mask rp_real_lanes(rp_track_lanes tracks)
{
    return rp_lane_numbers() < tracks.count;
}

/* Converts words below 2^32 to reals. */
RP_HD rp_real rp_value_of(rp_words words)
{
    return (rp_real)(words | (rp_words)rp_splat(0x1p52)) - 0x1p52;
}

#else

typedef uint64_t rp_words;
typedef int rp_lane_index;
typedef rp_track *rp_track_lanes;

#define RP_EACH_LANE_OF(lane, mask) for (int(lane) = 0; (lane) < 1 && (mask); (lane)++)

RP_HD rp_track *rp_track_in(rp_track_lanes tracks, int lane)
{
    (void)lane;
    return tracks;
}

RP_HD rp_mask rp_real_lanes(rp_track_lanes tracks)
{
    (void)tracks;
    return true;
}

RP_HD rp_real rp_value_of(rp_words words)
{
    return (uint32_t)words;
}

#endif

#define RP_EACH_LANE(lane) RP_UNROLLED(lane, RP_LANES)

/* Declares the vector `name`, with `value` in each lane. `value` may refer to `lane` and to its `track`. */
#define RP_FROM_TRACKS(name, tracks, value)                                                                  \
    rp_real name = rp_splat(0.0);                                                                            \
    RP_EACH_LANE(lane) {                                                                                     \
        const rp_track *track = rp_track_in(tracks, lane);                                                   \
        (void)track;                                                                                         \
        RP_LANE(name, lane) = (value);                                                                       \
    }

RP_HD rp_words rp_words_of(rp_real value)
{
    rp_words words;
    memcpy(&words, &value, sizeof words);
    return words;
}

RP_HD rp_real rp_real_of(rp_words words)
{
    rp_real value;
    memcpy(&value, &words, sizeof value);
    return value;
}

RP_HD rp_real rp_clamp(rp_real value, double least, double most)
{
    return rp_smaller(rp_larger(value, rp_splat(least)), rp_splat(most));
}

/* The first eight doubles of an rp_track. */
typedef struct {
    rp_real position[3], direction[3], energy, weight;
} rp_motion;

/* The last eight floats of an rp_track. */
typedef struct {
    rp_real safety, light_path, legs[2], turn, azimuth, loss, loss_growth;
} rp_step;

#ifndef __cplusplus
_Static_assert(offsetof(rp_track, weight) == (RP_ROW - 1) * sizeof(double) &&
                   offsetof(rp_track, loss_growth) ==
                       offsetof(rp_track, safety) + (RP_ROW - 1) * sizeof(float),
               "a track has these rows");
#endif

/* Loops over the RP_LANES x RP_LANES blocks in which rows are transposed. `first` is a block's column. */
#define RP_EACH_SQUARE(first)                                                                                \
    RP_UNROLLED(square, RP_ROW / RP_LANES)                                                                   \
        for (int(first) = square * RP_LANES, once = 1; once; once = 0)

/* Reads a row of doubles for each lane. */
RP_HD void rp_load_rows(const void *const rows[RP_LANES], rp_real row[RP_ROW])
{
    RP_EACH_SQUARE(first) {
        RP_EACH_LANE(lane)
            row[first + lane] = rp_load_lanes((const double *)rows[lane] + first);
        rp_transpose(row + first);
    }
}

RP_HD rp_motion rp_load_motion(rp_track_lanes tracks)
{
    const void *rows[RP_LANES];
    RP_EACH_LANE(lane)
        rows[lane] = rp_track_in(tracks, lane);
    rp_real row[RP_ROW];
    rp_load_rows(rows, row);
    const rp_motion motion = {{row[0], row[1], row[2]}, {row[3], row[4], row[5]}, row[6], row[7]};
    return motion;
}

RP_HD void rp_store_motion(rp_track_lanes tracks, const rp_motion *motion)
{
    const rp_real *position = motion->position, *direction = motion->direction;
    rp_real row[RP_ROW] = {position[0],  position[1],  position[2],    direction[0],
                           direction[1], direction[2], motion->energy, motion->weight};
    RP_EACH_SQUARE(first) {
        rp_transpose(row + first);
        RP_EACH_LANE(lane)
            memcpy((char *)rp_track_in(tracks, lane) + first * sizeof(double), &row[first + lane],
                   sizeof(rp_real));
    }
}

RP_HD float *rp_floats_of(rp_track *track)
{
    return (float *)((char *)track + offsetof(rp_track, safety));
}

RP_HD rp_step rp_load_step(rp_track_lanes tracks)
{
    rp_real row[RP_ROW];
    RP_EACH_SQUARE(first) {
        RP_EACH_LANE(lane)
            row[first + lane] = rp_load_floats(rp_floats_of(rp_track_in(tracks, lane)) + first);
        rp_transpose(row + first);
    }
    const rp_step step = {row[0], row[1], {row[2], row[3]}, row[4], row[5], row[6], row[7]};
    return step;
}

RP_HD void rp_store_step(rp_track_lanes tracks, const rp_step *step)
{
    rp_real row[RP_ROW] = {step->safety, step->light_path, step->legs[0], step->legs[1],
                           step->turn,   step->azimuth,    step->loss,    step->loss_growth};
    RP_EACH_SQUARE(first) {
        rp_transpose(row + first);
        RP_EACH_LANE(lane)
            rp_store_floats(rp_floats_of(rp_track_in(tracks, lane)) + first, row[first + lane]);
    }
}

RP_HD rp_triple rp_triple_in(const rp_real vector[3], int lane)
{
    const rp_triple triple = {{RP_LANE(vector[0], lane), RP_LANE(vector[1], lane), RP_LANE(vector[2], lane)}};
    return triple;
}
