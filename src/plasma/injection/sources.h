/* sources.h: what the files that make particles share. */
#pragma once
#include "injection.h"
#include "plasma/walls/walls.h"

/* Fills in a particle, without its species' own attributes. `head` has its patch and bin. */
static inline void rp_pack_new_particle(const rp_source *source, rp_packed_particle head,
                                        const double fraction[3], const double u[3], double weight,
                                        int64_t id, rp_packed_particle *particle)
{
    head.species = source->species;
    *particle = head;
    double *attributes = rp_attributes_of(particle);
    RP_UNROLLED(c, 3) {
        attributes[RP_MOMENTUM + c] = u[c];
        if (c < source->run_config->grid.dims)
            attributes[RP_FRACTION + c] = fraction[c];
    }
    attributes[RP_WEIGHT] = weight;
    rp_set_id(particle, (uint64_t)id);
}

/* ---- draws.c ---- */

/* Four uniform numbers in (0, 1): for one subject, and for each of a batch. */
rp_draws rp_source_draw(const rp_source *source, const rp_subject *subject, uint64_t use);
void rp_draw_uniform(const rp_source *source, const rp_subject *subjects, int count, uint64_t use,
                     rp_batch_column draws[4]);
/* Three standard normal numbers for each. */
void rp_draw_normal(const rp_source *source, const rp_subject *subjects, int count, uint64_t use,
                    rp_batch_column draws[4]);

/* ---- cells.c ---- */

/* An end of the window in one step, for a warm plasma; see thermal_flux.c. */
typedef struct {
    double inward; /* 1 or -1 */
    double wall;   /* on the lattice, after the step */
    int shift;
} rp_influx;

/* Some cells of a source's lattice, to be filled at one time. */
typedef struct {
    const rp_source *source;
    rp_box cells; /* they number the ids; along a periodic axis they are the domain's */
    int64_t first_id;
    double time;      /* s */
    int64_t whole[3]; /* the lattice's cell 0 starts at whole + part on the mesh, with 0 <= part < 1 */
    double part[3];
    int axis;        /* of the window, or -1 */
    double from, to; /* along that axis, on the lattice: from <= particles < to */
    bool traces;     /* the drift varies, so each particle is traced back along that axis with its own */
    const rp_influx *influx; /* or NULL */
} rp_filling;

/* A position along a grid axis, such as a bound, in cells of the source's lattice. */
static inline double rp_on_lattice(const rp_grid *grid, const rp_source_spec *config, int axis,
                                   double position)
{
    const double to_frame = rp_component_along(grid->dims, axis) == 2 ? 1.0 / config->stretch : 1.0;
    return (position * to_frame - grid->lo[axis]) / grid->spacing[axis];
}

/* A squeezed layer that reaches less than this share into a cell does so only by rounding. */
#define RP_THINNEST_SLIVER 1e-9

/* Moves an offset in a cell to within the bounds, along the squeezed axes. Returns the share of the cell that
 * the sites then stand for. */
double rp_squeeze(const rp_source *source, const int64_t cell[3], double offset[3]);
/* Whether the source tries the sites of a cell of its lattice, at t = 0. */
bool rp_tries_cell(const rp_source *source, const int64_t cell[3]);
/* The particles that step 0 has in some cells. It needs no mesh, but takes as long as making them. */
int64_t rp_count_in_cells(const rp_source *source, rp_box cells);
/* Brings into memory what the source's files hold for this rank's part of the filling. */
void rp_prepare_filling(const rp_filling *filling);
/* Appends the particles whose bins lie in a box of one patch's points. Any thread may call it. */
void rp_fill_bins(const rp_filling *filling, const rp_box *bins, rp_particle_buffer *particles);

/* ---- lists.c and beam.c: the sources that do not go by cells. ---- */

void rp_make_deck_particles(const rp_source *source, int64_t first, int count, rp_listed *particles);
void rp_make_beam_particles(const rp_source *source, int64_t first, int count, rp_listed *particles);
/* Collective. Each rank makes a share of the list, and ends up holding the particles of its patches. */
void rp_distribute_list(rp_source *source, int64_t first_id);
/* Appends the listed particles whose bins lie in a box within one patch. */
void rp_take_listed(const rp_source *source, const rp_box *bins, rp_particle_buffer *buffer);
void rp_release_list(rp_local_list *list);

/* ---- thin_layers.c ---- */

/* What a search of a density finds of features that are thinner than a cell. */
typedef struct {
    bool escapes_probes; /* some plasma is in a cell that only `tries_every_site` fills */
    /* A plane layer that the sites cannot load, as a line along this axis meets it, if the thickness is not
     * 0. */
    bool is_tilted;
    int axis;
    double position, thickness; /* m, in the lab, and cells */
    double loaded; /* the share of its charge on a lattice, or the mean count of random particles */
} rp_thin_features;

/* The part of the lattice along a grid axis that is within the bounds, and that the run can reach. */
void rp_find_extent(const rp_plasma_config *config, const rp_source_spec *source, int axis, double *lo,
                    double *hi);
/* Searches a source whose density is a formula or a constant. */
rp_thin_features rp_find_thin_features(const rp_plasma_config *config, int species, int index);

/* ---- thermal_flux.c ---- */

/* Whether the window's low or high end absorbs all of a species' particles. */
static inline bool rp_is_open_to(const rp_plasma_config *config, int species, int side)
{
    const int axis = config->motion.axis;
    return config->walls.kind[axis][side] == RP_WALL_ABSORBING &&
           !rp_walls_of(config, species)->reflection[axis][side].length;
}

/* The depth that the source's particles can reach from outside in this step; 0 if the window outruns them. */
double rp_influx_reach(const rp_source *source, const rp_influx *influx);
/* Whether to make a particle with the momentum u in the run's frame, at that place on the lattice. */
bool rp_has_come_in(const rp_filling *filling, double place, const double u[3]);

/* ---- continuous.c ---- */

/* Both append this rank's new particles to level.arrivals, in any order. A warm plasma's flux brings a
 * current through the walls, so that comes before they are applied. */
void rp_inject_thermal_flux(rp_plasma *plasma);
void rp_continue_injection(rp_plasma *plasma);
