/* forecast.c: the media, memory and disk space of a transport run. */
#include "geometry/model.h"
#include "simulation.h"

enum {
    NUMBER_BYTES = 18,
    ESCAPE_BYTES = 72,
    SAVED_ESCAPE_BYTES = 80,
    POINT_BYTES = 96,
    CHECKPOINT_HEADER_BYTES = 28000
};

/* A guess: one particle for each 10 MeV, and a few more. A looper in a field may escape many times. */
static double escapes_per_primary(const rp_transport_config *config)
{
    return 3.0 + 0.1 * config->source.event_energy;
}

/* A guess too: a shower of a GeV reaches a hundred layers. */
static double hits_per_primary(const rp_transport_config *config, int detector)
{
    return fmin(config->detectors[detector].channel_count, escapes_per_primary(config));
}

/* The rows that an output keeps for each primary. */
static double rows_per_primary(const rp_transport_config *config, const rp_score_output *output)
{
    if (output->kind == RP_OUT_HITS)
        return hits_per_primary(config, output->index);
    return output->kind == RP_OUT_ESCAPING ? escapes_per_primary(config) : 0.0;
}

/* A guess: a shower has some 10 points for each MeV. */
static double points_of_paths(const rp_transport_config *config, const rp_score_output *output)
{
    return fmin(output->most_points, (double)rp_min(output->events, config->primaries) *
                                         (100.0 + 10.0 * config->source.event_energy));
}

/* Rank 0 holds the points, and tallies of its own. */
static double memory_of_paths(const rp_transport_config *config, double tallies)
{
    double most = 0.0;
    for (const rp_score_output *output = config->details; output < config->details + config->output_count;
         output++)
        if (output->kind == RP_OUT_PATHS)
            most = fmax(most, tallies + POINT_BYTES * points_of_paths(config, output));
    return most;
}

/* HDF5's own memory, MPI-IO's buffer, and one chunk of escaping particles as rows and as columns. */
static double output_buffers(const rp_transport_config *config)
{
    const double libraries = 12e6, collective_buffer = 0x1p25, run_of_escapes = 0x1p16 * 3.0 * ESCAPE_BYTES;
    for (int i = 0; i < config->output_count; i++)
        if (rows_per_primary(config, &config->details[i]) > 0.0)
            return libraries + collective_buffer + run_of_escapes;
    return libraries;
}

static double bytes_of_model(const rp_model *model)
{
    return model->term_count * (double)sizeof(rp_term) + model->body_count * (double)sizeof(rp_body) +
           model->daughter_count * (double)sizeof(rp_daughter) +
           model->polyhedron_count * (double)sizeof(rp_polyhedron) +
           model->branch_count * (double)sizeof(rp_branch) +
           model->rotation_count * (double)sizeof(rp_rotation) +
           model->placement_count * (double)sizeof(rp_placement);
}

static double bytes_of_maps(const rp_geometry *geometry)
{
    double bytes = 0.0;
    for (int i = 0; i < 3 * geometry->field_map_count; i++)
        bytes += (double)sizeof(float) * rp_points_of(&geometry->field_maps[i]);
    return bytes;
}

/* The sums of the meshes if tracks reach all cells, and a slab of the output with its masses. */
static double bytes_of_meshes(const rp_transport_config *config, int ranks)
{
    const double messages = 12e6, bookkeeping = 1.1;
    double output = 0.0;
    for (int i = 0; i < config->mesh_count + config->fluence_count; i++) {
        const bool is_dose = i < config->mesh_count;
        const rp_dose_mesh *mesh =
            is_dose ? &config->meshes[i] : &config->fluence_meshes[i - config->mesh_count];
        const double cells = (double)rp_cells_of(mesh);
        /* A rank's array of masses spans the whole mesh, but only the pages that it touches take memory. */
        const double masses = 2.0 * cells + fmin(8.0 * cells, 4096.0 * cells / RP_BLOCK_CELLS / ranks);
        const double slab = 8.0 * cells * ceil((double)mesh->cells[2] / ranks) / mesh->cells[2];
        output = fmax(output, slab + (is_dose ? masses : 0.0));
    }
    return config->dose_count > 0 ? messages + bookkeeping * rp_bytes_of_mesh_sums(config, ranks) + output
                                  : 0.0;
}

static double primaries_in_a_pass(const rp_transport_config *config, rp_machine machine)
{
    const int64_t batch = rp_min(rp_batch_size(config, machine), config->primaries);
    return (double)rp_min(rp_divide_up(batch, machine.ranks), rp_primaries_at_once(config, machine));
}

/* A detector's pulses have slots of their own on the host. */
static double bytes_of_pulses(const rp_transport_config *config, bool has_gpus)
{
    return config->detector_count > 0
               ? 8.0 * RP_MOST_GROUPS * config->bin_count * rp_slot_count(config, has_gpus)
               : 0.0;
}

rp_memory_need rp_transport_memory(const rp_transport_config *config, int ranks, int threads)
{
    const rp_geometry *geometry = &config->geometry;
    const double program = 50e6, tallies = rp_bytes_of_slot(config);
    const double world =
        geometry->medium_count *
            ((double)sizeof(rp_medium) +
             (config->source.has_kind[RP_PROTON] + rp_has_muons(config)) * (double)sizeof(rp_heavy_tables)) +
        (geometry->model ? bytes_of_model(geometry->model) : 0.0) +
        (double)config->source.companion_count * sizeof(rp_primary) + 2.0 * (double)geometry->cell_count +
        (double)config->bin_count * sizeof(rp_plain_box) + bytes_of_maps(geometry);
    const double paths = memory_of_paths(config, tallies);
    const double open_bins = 2.0 * sizeof(rp_wide_tally) * RP_MOST_GROUPS * config->bin_count;
    const double host = program + output_buffers(config) + paths + world + open_bins +
                        bytes_of_meshes(config, ranks) +
                        (double)config->source.listed_count * sizeof(rp_primary);
    const double on_cpu = primaries_in_a_pass(config, (rp_machine){ranks, threads, false}),
                 on_gpu = primaries_in_a_pass(config, (rp_machine){ranks, threads, true});
    /* The tallies of hits are on the device and in a copy, and become rows. */
    const double hits = (double)config->channel_count * sizeof(rp_hit_tally);
    double per_primary = sizeof(rp_primary) + 4.0 * hits;
    for (int i = 0; i < config->score_count; i++)
        per_primary +=
            config->scores[i].bin_count == 0 ? 4.0 * sizeof(rp_escape) * escapes_per_primary(config) : 0.0;
    const double lanes =
        config->lanes ? config->lanes : fmin(on_gpu * fmax(1.0, config->source.event_energy), 0x1p19);
    const double per_lane = 2.0 * sizeof(rp_track) + (2.0 * RP_ACTION_COUNT + 1.0) * sizeof(int);
    /* On a GPU, the many rounds at the end of a batch need room for their escapes. */
    const double escapes = fmax(lanes, fmin(32.0 * lanes, 0x1p19)) * config->score_count * sizeof(rp_escape);
    const double queue = (config->queue_room ? config->queue_room : 8.0 * lanes) * sizeof(rp_track);
    return (rp_memory_need){host + world + rp_slot_count(config, false) * tallies +
                                bytes_of_pulses(config, false) + per_primary * on_cpu,
                            world + rp_slot_count(config, true) * tallies + lanes * per_lane + queue +
                                escapes + on_gpu * (sizeof(rp_primary) + hits),
                            host + bytes_of_pulses(config, true) + per_primary * on_gpu +
                                (paths > 0.0 ? world : 0.0)};
}

static double bytes_of(const rp_transport_config *config, const rp_score_output *output)
{
    switch (output->kind) {
    case RP_OUT_PLACEMENTS:
        return NUMBER_BYTES * (7.0 + 0.7 * config->geometry.model->row_depth) *
               config->geometry.model->row_count;
    case RP_OUT_LAYERS:
        return NUMBER_BYTES * 6.0 * config->geometry.volumes[output->index].cells[2];
    case RP_OUT_ESCAPING:
    case RP_OUT_HITS:
        return ESCAPE_BYTES * rows_per_primary(config, output) * (double)config->primaries;
    case RP_OUT_PATHS:
        return POINT_BYTES * points_of_paths(config, output);
    case RP_OUT_SPECTRUM:
        return NUMBER_BYTES * (2.0 + 2.0 * rp_kind_count(config)) * config->scores[output->index].bin_count;
    case RP_OUT_PULSES:
        return NUMBER_BYTES * 4.0 * config->detectors[output->index].histogram.bin_count;
    case RP_OUT_DOSE:
        return 32.0 * (double)rp_cells_of(&config->meshes[output->index]);
    case RP_OUT_FLUENCE:
        return 48.0 * (double)rp_cells_of(&config->fluence_meshes[output->index]);
    case RP_OUT_GEOMETRY:
        return 16.0 * (double)rp_cells_of(&output->mesh);
    case RP_OUT_MATERIAL:
        return NUMBER_BYTES * (2.0 + 3.0 * rp_kind_count(config)) * output->energy_count;
    default:
        return 1000.0 + 100.0 * config->geometry.count;
    }
}

/* A checkpoint holds the sums, the meshes' blocks that tracks have reached, and the escaped particles. */
static rp_output_size size_of_checkpoint(const rp_transport_config *config)
{
    const int64_t words = rp_words_of_sums(config->bin_count + config->geometry.count) +
                          (int64_t)2 * RP_MOST_GROUPS * config->bin_count;
    rp_output_size size = {.bytes = CHECKPOINT_HEADER_BYTES + sizeof(double) * (double)words +
                                    rp_bytes_of_mesh_sums(config, 1)};
    for (int i = 0; i < config->output_count; i++)
        if (rows_per_primary(config, &config->details[i]) > 0.0) {
            size.bytes += SAVED_ESCAPE_BYTES * rows_per_primary(config, &config->details[i]) *
                          (double)config->primaries;
            size.is_guess = true;
        }
    return size;
}

rp_status rp_transport_forecast(const void *config, rp_forecast *forecast, rp_error *error)
{
    const rp_transport_config *own = config;
    forecast->memory = rp_transport_memory(own, forecast->ranks, forecast->threads);
    for (int i = 0; i < own->output_count; i++)
        forecast->outputs[i] = (rp_output_size){.bytes = bytes_of(own, &own->details[i]),
                                                .is_total = true,
                                                .is_guess = rows_per_primary(own, &own->details[i]) > 0.0 ||
                                                            own->details[i].kind == RP_OUT_PATHS};
    forecast->checkpoint = size_of_checkpoint(own);
    const rp_model *model = own->geometry.model;
    const rp_overlap_rays rays = own->geometry.has_overlaps ? RP_ALL_RAYS : RP_REMAINING_RAYS;
    if (model && forecast->is_check &&
        rp_find_overlaps(model, own->geometry.overlap_tolerance, rays, error) == RP_OK)
        fprintf(forecast->facts,
                "%-10s %d logical volumes in %d placements, scored in %d rows; no overlap was found\n",
                "Geometry:", model->volume_count - 1, model->placement_count - 1, model->row_count);
    for (int i = 1; i < own->geometry.medium_count; i++) {
        const rp_medium_spec *spec = &own->geometry.media[i];
        if (spec->core == i)
            continue;
        fprintf(forecast->facts,
                "%-10s %s: %.4g kg/m^3, I = %.4g eV, cuts %.3g keV (e) and %.3g keV (photons), step cap %.2g "
                "m, single collisions from %.3g keV",
                i == 1 ? "Media:" : "", spec->material->name, spec->material->density,
                1e6 * spec->material->excitation, 1e3 * spec->electron_cut, 1e3 * spec->photon_cut,
                spec->step_cap, 1e3 * spec->knock_on_cut);
        if (spec->core)
            fprintf(forecast->facts, " (%.3g keV in its core)",
                    1e3 * own->geometry.media[spec->core].knock_on_cut);
        fputc('\n', forecast->facts);
    }
    return error->status;
}

void rp_transport_advise(const void *config, const rp_plan *plan, rp_deck *deck)
{
    const rp_transport_config *own = config;
    const int64_t threads = (int64_t)own->machine.ranks * own->machine.threads, few = 8;
    if (own->dose_count > 0 && own->primaries < few)
        rp_deck_note(deck,
                     "a mesh's errors come from the scatter of the primaries, and %lld are too few for that.",
                     (long long)own->primaries);
    if (own->asked_batch_size > 0 && plan->max_step > 1 && own->asked_batch_size < few * (threads - 1))
        rp_deck_note(deck,
                     "transport.batch_size gives %lld threads only %lld primaries at a time, so they will "
                     "mostly wait. Leave it out: no result depends on it.",
                     (long long)threads, (long long)own->asked_batch_size);
}
