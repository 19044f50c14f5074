/* back_transformed.h: back-transformed diagnostics (Vay et al., Phys. Plasmas 18, 123103, 2011).
 *
 * One time of the lab is a plane of the boosted frame, which sweeps backwards through the domain. Each step
 * adds the fields on it, and the particles that it has passed, to the rank's spool. The file is put together
 * from the spools when the plane is through. */
#pragma once
#include "plasma/module.h"

/* A snapshot has a stream for its fields, then one for each of its species. */
enum { RP_FIELD_STREAM, RP_FIRST_SPECIES_STREAM };

/* One rank's term of one cell. The diagnostic's fields follow it, as doubles. Where a slice lies between two
 * steps, the terms of odd steps are summed apart, so that no sum has more than two terms and their order
 * cannot matter. Their cells are numbered on from the last. */
typedef struct {
    int64_t snapshot, cell;
} rp_cell_row;

/* The row of a particle is its record with the snapshot's number for a patch, and then (x, y, z). */
static inline size_t rp_row_size(const rp_plasma *plasma, const rp_diagnostic_config *diagnostic, int stream)
{
    return stream == RP_FIELD_STREAM ? sizeof(rp_cell_row) + (size_t)diagnostic->field_count * sizeof(double)
                                     : rp_packed_size(plasma->model.attribute_count + 3);
}

static inline int64_t rp_stream_key(int output, int64_t snapshot, int stream)
{
    return (int64_t)output << 48 | snapshot << 16 | stream;
}

static inline int64_t rp_cells_per_slice(const rp_plasma_config *config,
                                         const rp_diagnostic_config *diagnostic)
{
    int64_t count = 1;
    for (int axis = 0; axis < config->grid.dims - 1; axis++)
        count *= diagnostic->region.cells.hi[axis] - diagnostic->region.cells.lo[axis];
    return count;
}

static inline int rp_sums_per_cell(const rp_diagnostic_config *diagnostic)
{
    return diagnostic->slices_per_step > 1 ? 2 : 1;
}

/* ---- progress.c ---- */

int64_t rp_final_step(const rp_plasma_config *config);
/* The slices at its rear that the steps so far have not reached; 0 once it has all that the window holds. */
int64_t rp_missing_slices(const rp_diagnostic_config *diagnostic, int number, int64_t step);
/* Whether a run that ends with that step leaves its file. */
bool rp_is_snapshot_written(const rp_plasma_config *config, int output, int number, int64_t final_step);

/* ---- capture.c ---- */

bool rp_has_snapshots(const rp_plasma_config *config);
/* Before the step's push, which is `kick`. */
void rp_catch_crossing_particles(const rp_plasma *plasma, const rp_kick *kick);
/* Collective, when the step is done. */
void rp_take_slices(const rp_plasma *plasma, int shift);
/* Collective, before the first step. */
void rp_take_first_slices(const rp_plasma *plasma);

/* ---- assembly.c ---- */

/* Collective. Those that this step finishes, and at the run's end also those that are under way. */
RP_MUST_CHECK rp_status rp_write_snapshots(const rp_plasma *plasma, int output);

/* ---- saving.c ---- */

void rp_prepare_snapshots(const rp_plasma *plasma);
void rp_list_snapshots(rp_plasma *plasma);
