/* btd.h: back-transformed diagnostics (Vay et al., Phys. Plasmas 18, 123103, 2011).
 *
 * A snapshot shows the lab at one time. In the boosted frame that time is a plane, which sweeps backwards
 * through the domain. Each step appends the fields on the plane, and the particles that it has passed, to the
 * rank's spool on disk. The file is assembled from the spools once the plane is through. */
#pragma once
#include "plasma/diagnostics/full/full.h"

/* Its slices are taken from the front to the rear, one in each tick. A step has slices_per_step ticks. */
typedef struct {
    double time, z_lo;             /* s and m, in the lab */
    int64_t last_step, last_tick;  /* those of slice 0, which is the rearmost */
    int64_t entry_tick, exit_tick; /* between these, the plane is within half a slice of the domain */
} rp_snapshot;

typedef struct {
    rp_series series;
    int snapshot_count;
    const rp_snapshot *snapshots;
    int64_t slice_count, slices_per_step;
    bool fills_end_slices, synchronises_momenta;
    double slice_spacing;  /* m */
    int64_t filling_steps; /* the steps that WarpX allows for filling all snapshots */
} rp_btd;

/* A snapshot has a stream for its fields, then one for each of its species. */
enum { RP_FIELD_STREAM, RP_FIRST_SPECIES_STREAM };

/* The head of a row of fields: one rank's term of one cell, followed by a double for each field. Where a
 * slice lies between two steps, the terms of odd steps are summed apart, in cells that are numbered on from
 * the last. Thus no sum has more than two terms, and their order cannot matter. */
typedef struct {
    int64_t snapshot, cell;
} rp_cell_row;

/* A particle's row is the packed particle, with the snapshot's number as its patch, and then (x, y, z). */
static inline size_t rp_row_size(const rp_plasma *plasma, const rp_btd *btd, int stream)
{
    return stream == RP_FIELD_STREAM ? sizeof(rp_cell_row) + (size_t)btd->series.field_count * sizeof(double)
                                     : rp_packed_size(plasma->model.attribute_count + 3);
}

static inline int64_t rp_stream_key(const rp_btd *btd, int64_t snapshot, int stream)
{
    return (int64_t)btd->series.diagnostic.index << 48 | snapshot << 16 | stream;
}

static inline int64_t rp_cells_per_slice(const rp_plasma_config *config, const rp_btd *btd)
{
    int64_t count = 1;
    for (int axis = 0; axis < config->grid.dims - 1; axis++)
        count *= btd->series.region.cells.hi[axis] - btd->series.region.cells.lo[axis];
    return count;
}

static inline int rp_stream_count(const rp_btd *btd)
{
    return RP_FIRST_SPECIES_STREAM + btd->series.species_count;
}

static inline int rp_sums_per_cell(const rp_btd *btd)
{
    return btd->slices_per_step > 1 ? 2 : 1;
}

/* The module's state: the arrays for the charge density, which are NULL until a slice needs them. */
extern const rp_plasma_module rp_back_transformed_module;
static inline rp_work_space *rp_btd_charge(const rp_plasma *plasma)
{
    return rp_module_state(plasma, &rp_back_transformed_module);
}

enum { RP_ASSEMBLY_ROWS = 1 << 14 }; /* that are read from the spool at a time */

/* The slices at a snapshot's rear that are not filled by that step; 0 once it has all that the domain holds.
 */
int64_t rp_missing_slices(const rp_btd *btd, int number, int64_t step);
/* Whether a run that ends with that step writes the snapshot. */
bool rp_is_snapshot_written(const rp_btd *btd, int number, int64_t final_step);

/* The parts of the descriptor and of the module, in keys.c, capture.c, assembly.c and saving.c. */
extern const rp_key_table rp_btd_keys;
void rp_configure_btd(void *self, rp_config_reader *reader);
void rp_capture_particles(rp_plasma *plasma);
void rp_capture_initial_fields(rp_plasma *plasma);
void rp_capture_fields(rp_plasma *plasma);
RP_MUST_CHECK rp_status rp_write_snapshots(const void *self, rp_plasma *plasma);
void rp_list_snapshots(rp_plasma *plasma);
