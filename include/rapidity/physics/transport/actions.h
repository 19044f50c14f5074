/* actions.h: the functions of RP_ACTIONS. Each acts on one track, and returns the track's next action. */
#pragma once
#include "rapidity/physics/transport/biasing.h"
#include "rapidity/physics/transport/heavy.h"
#include "rapidity/physics/transport/interactions.h"
#include "rapidity/physics/transport/staged.h"

#define RP_TAKE_STAGE(stage, state) stage(world, track, &(state));
#define RP_DEFINE_FOR_ONE_TRACK(action, function, type, stages, end)                                         \
    RP_HD rp_action function(const rp_world *world, rp_track *track, const rp_outlets *outlets)              \
    {                                                                                                        \
        type state;                                                                                          \
        stages(RP_TAKE_STAGE, state) return end(world, track, outlets, &state, 0);                           \
    }
RP_STAGED_ACTIONS(RP_DEFINE_FOR_ONE_TRACK)

/* Until the track is located, its `cell` holds the link to the event's next particle. */
RP_HD void rp_load_particle(const rp_primary *primary, rp_track *track)
{
    memset(track, 0, sizeof *track);
    RP_UNROLLED(i, 3) {
        track->position[i] = primary->position[i];
        track->direction[i] = primary->direction[i];
    }
    track->energy = primary->energy;
    track->light_path = primary->light_path;
    track->kind = (uint8_t)primary->kind;
    track->cell = (int32_t)primary->companion;
    track->is_primary = true;
}

RP_HD void rp_start_primary(const rp_batch *batch, int index, rp_track *track)
{
    rp_load_particle(&batch->primaries[index], track);
    track->weight = batch->primaries[index].weight;
    track->primary = index;
    track->id = (uint64_t)(batch->first_id + index);
    track->batch = (unsigned)(rp_sample_of(batch->first_id + index) % batch->slots);
    track->group = (uint8_t)rp_group_of(batch->first_id + index);
}

/* Every particle of an event but the last goes on the waiting stack, and hands its lane to the next. */
RP_HD rp_action rp_locate_primary(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    const int companion = track->cell;
    track->cell = 0;
    rp_locate(world, track);
    rp_tally_in_bin(world, track, RP_BIN_INCIDENT, rp_available_energy(track));
    if (companion == 0) {
        rp_tally_in_bin(world, track, RP_BIN_WEIGHT, 1.0);
        return rp_next_action(world, track);
    }
    rp_track *last = &outlets->waiting[rp_claim_slot(outlets->waiting_count)];
    *last = *track;
    rp_load_particle(&world->companions[companion - 1], track);
    track->weight = last->weight;
    track->primary = last->primary;
    track->batch = last->batch;
    track->group = last->group;
    track->id = rp_scramble(rp_scramble(last->id) - RP_GOLDEN_STEP);
    return RP_LOCATE;
}

RP_HD void rp_keep_escape(const rp_track *track, int stream, const rp_outlets *outlets)
{
    rp_escape *escape = &outlets->escapes[rp_claim_slot(outlets->escape_count)];
    RP_UNROLLED(i, 3) {
        escape->position[i] = track->position[i];
        escape->direction[i] = track->direction[i];
    }
    escape->energy = track->energy;
    escape->weight = track->weight;
    escape->id = track->id + track->draws;
    escape->primary = track->primary;
    escape->stream = stream;
}

RP_HD rp_action rp_score_exit(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    const rp_volume *volume = &world->volumes[track->left];
    const int face = rp_face_at(volume, rp_local_point(volume, track->position));
    const rp_triple heading = rp_local_direction(volume, track->direction);
    for (int index = 0; index < world->score_count; index++) {
        const rp_exit_score *score = &world->scores[index];
        if (score->volume != track->left || (score->face >= 0 && score->face != face) ||
            track->energy < score->least_energy || heading.at[2] < score->least_cosine ||
            (score->primaries_only && !track->is_primary))
            continue;
        if (score->bin_count == 0) {
            rp_keep_escape(track, world->kind_count * index + track->kind, outlets);
            continue;
        }
        const double value =
            score->by_angle ? acos(rp_greater(-1.0, rp_lesser(heading.at[2], 1.0))) : track->energy;
        const double place =
            ((score->is_logarithmic ? log(value) : value) - score->lowest) * score->bins_per_unit;
        if (place >= 0.0 && place < score->bin_count)
            rp_tally_in_bin(world, track, score->first_bin + track->kind * score->bin_count + (int)place,
                            RP_COUNT_SCALE);
    }
    return rp_action_after_crossing(world, track);
}

/* Takes any action on one track. */
RP_HD rp_action rp_act(const rp_world *world, rp_action chosen, rp_track *track, const rp_outlets *outlets)
{
    switch (chosen) {
#define RP_RUN_IF_CHOSEN(action, function, label)                                                            \
    case action:                                                                                             \
        return function(world, track, outlets);
        RP_ACTIONS(RP_RUN_IF_CHOSEN)
#undef RP_RUN_IF_CHOSEN
    default:
        return RP_START;
    }
}
