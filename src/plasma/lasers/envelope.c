/* envelope.c: a pulse from a lasy file. A rank that holds part of the antenna keeps a few consecutive times
 * of the envelope on its device, and reads the next when the run passes them. */
#include "antennas.h"

#include <stdlib.h>

/* The memory for the times that a rank holds, unless the deck gives their number. */
static const double chunk_bytes = 64.0 * 1024 * 1024;

static int time_axis(const rp_lasy_file *file)
{
    return file->cylindrical ? 1 : 0;
}

/* The points of one time of the file. Where the grid lacks X or Y, only the two points around 0 are of
 * use. */
static rp_box useful_slice(const rp_lasy_file *file, int dims)
{
    rp_box box = {.hi = {file->shape[0], file->shape[1], file->shape[2]}};
    box.hi[time_axis(file)] = 1;
    for (int axis = 1; !file->cylindrical && axis <= 3 - dims; axis++) {
        const double below = floor(-file->first[axis] / file->spacing[axis]);
        box.lo[axis] = (int64_t)fmax(0.0, fmin(below, (double)file->shape[axis] - 2.0));
        box.hi[axis] = box.lo[axis] + 2;
    }
    return box;
}

static double slice_bytes(const rp_lasy_file *file, int dims)
{
    const rp_box slice = useful_slice(file, dims);
    return (double)rp_box_volume(slice) * sizeof(rp_complex);
}

static int64_t chunk_length(const rp_envelope_config *config, int dims)
{
    const rp_lasy_file *file = &config->file;
    const int64_t fitting = rp_max(2, (int64_t)(chunk_bytes / slice_bytes(file, dims)));
    return rp_min(config->chunk_length ? config->chunk_length : fitting, file->shape[time_axis(file)]);
}

double rp_envelope_bytes(const rp_envelope_config *config, int dims)
{
    return (double)chunk_length(config, dims) * slice_bytes(&config->file, dims);
}

static rp_box chunk_from(const rp_envelope_config *config, int dims, int64_t first)
{
    const int axis = time_axis(&config->file);
    rp_box box = useful_slice(&config->file, dims);
    box.lo[axis] = first;
    box.hi[axis] = rp_min(first + chunk_length(config, dims), config->file.shape[axis]);
    return box;
}

/* Returns NULL after a failure. */
static rp_complex *read_chunk(const rp_plasma *plasma, const rp_envelope_config *config, const rp_box *box,
                              rp_status status)
{
    rp_complex *values = rp_allocate(rp_box_volume(*box), sizeof *values);
    rp_error error = {0};
    if (rp_lasy_read(&config->file, box, (double *)values, &error) == RP_OK)
        return values;
    rp_fail(&plasma->run->error, status, "%s: %s", config->key, error.message);
    free(values);
    return NULL;
}

double rp_envelope_peak(const rp_plasma *plasma, const rp_envelope_config *config)
{
    const rp_comm *comm = plasma->run->comm;
    const int dims = plasma->level.mesh->grid.dims;
    const int64_t length = chunk_length(config, dims), times = config->file.shape[time_axis(&config->file)];
    const double bytes = rp_envelope_bytes(config, dims);
    double peak_squared = 0.0;
    /* A chunk is held twice while it is read. */
    if (2.0 * bytes > fmin(rp_node_memory() / comm->node_size, rp_process_memory()))
        rp_fail(&plasma->run->error, RP_BAD_INPUT,
                "%s: too large for memory: %lld times of the envelope take %.3g GB. Use a smaller "
                "time_chunk_size, or a coarser file.",
                config->key, (long long)length, 1e-9 * bytes);
    for (int64_t first = comm->rank * length; first < times && plasma->run->error.status == RP_OK;
         first += comm->size * length) {
        const rp_box box = chunk_from(config, dims, first);
        RP_SCOPED rp_complex *values = read_chunk(plasma, config, &box, RP_BAD_INPUT);
        for (int64_t i = 0; values && i < rp_box_volume(box); i++)
            peak_squared = fmax(peak_squared, values[i].re * values[i].re + values[i].im * values[i].im);
    }
    rp_comm_max_reals(comm, &peak_squared, 1);
    return sqrt(peak_squared);
}

void rp_envelope_release(const rp_plasma *plasma, rp_envelope *envelope)
{
    plasma->run->device->release(plasma->run->device, envelope->values);
    *envelope = (rp_envelope){0};
}

static void load(const rp_plasma *plasma, const rp_envelope_config *config, int64_t first,
                 rp_envelope *envelope)
{
    rp_envelope_release(plasma, envelope);
    const rp_box box = chunk_from(config, plasma->level.mesh->grid.dims, first);
    RP_SCOPED rp_complex *values = read_chunk(plasma, config, &box, RP_FAILED);
    if (values)
        *envelope = (rp_envelope){
            box, rp_copy_to_device(plasma->run->device, values, rp_box_volume(box), sizeof *values)};
}

static rp_table_axis axis_of(const rp_lasy_file *file, const rp_box *box, int axis)
{
    return (rp_table_axis){box->hi[axis] - box->lo[axis],
                           file->first[axis] + (double)box->lo[axis] * file->spacing[axis],
                           file->spacing[axis]};
}

/* The table for interpolating between the file's times number `before` and `before` + 1. */
static rp_tabulated_pulse table_of(const rp_lasy_file *file, const rp_envelope *envelope, int64_t before)
{
    const rp_box *box = &envelope->box;
    const int64_t line = box->hi[2] - box->lo[2], plane = line * (box->hi[1] - box->lo[1]);
    const int64_t time_stride = file->cylindrical ? line : plane;
    const rp_complex *slice = envelope->values + (before - box->lo[time_axis(file)]) * time_stride;
    return (rp_tabulated_pulse){.envelope = {slice, slice + time_stride},
                                .cylindrical = file->cylindrical,
                                .axes = {axis_of(file, box, 2), axis_of(file, box, 1 - time_axis(file))},
                                .row_stride = file->cylindrical ? plane : line};
}

/* The file's first time is emitted at the run's time `delay`, and the carrier follows the file's clock. */
rp_tabulated_pulse rp_envelope_pulse(const rp_plasma *plasma, int laser, rp_envelope *envelope)
{
    const rp_laser_config *own = &rp_lasers_of(plasma->config)[laser];
    const rp_envelope_config *config = &own->envelope;
    const int axis = time_axis(&config->file);
    const int64_t last = config->file.shape[axis] - 1;
    const double elapsed = rp_antenna_time(plasma->config, own, plasma->run->time) - config->delay;
    const double place = elapsed / config->file.spacing[axis];
    if (place < 0.0 || place > (double)last) {
        rp_envelope_release(plasma, envelope);
        return (rp_tabulated_pulse){0};
    }
    const int64_t before = rp_min((int64_t)place, last - 1);
    if (before + 1 >= envelope->box.hi[axis] && rp_count_on_rank(plasma, own->species) > 0)
        load(plasma, config, before, envelope);
    if (before + 1 >= envelope->box.hi[axis])
        return (rp_tabulated_pulse){0};

    rp_tabulated_pulse pulse = table_of(&config->file, envelope, before);
    const double omega = 2.0 * RP_PI * RP_LIGHT_SPEED / own->wavelength;
    const double phase = -omega * (config->file.first[axis] + elapsed), share = place - (double)before;
    pulse.factor[0] = (rp_complex){(1.0 - share) * cos(phase), (1.0 - share) * sin(phase)};
    pulse.factor[1] = (rp_complex){share * cos(phase), share * sin(phase)};
    return pulse;
}
