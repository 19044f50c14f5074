/* coasting.c: the forecast's guess of which particles an output will hold. It follows a sample of each
 * source on straight lines, as if they felt no field. */
#include "parts.h"
#include "plasma/injection/injection.h"
#include "plasma/walls/walls.h"

#include "rapidity/physics/pic/selection.h"

#include <stdlib.h>

enum { SAMPLED_TIMES = 16, BISECTIONS = 16, INSIDE = -1 };

/* Vectors are in the run's frame, along (x, y, z). */
typedef struct {
    double position[3], u[3];    /* at t = 0 */
    double drift[3], scatter[3]; /* m/s: its plasma's mean velocity, and the rest of its own */
    double entry;                /* s: when a window injects it, or 0 */
    double frequency;            /* omega_p around it, if its space charge holds it back; or 0 */
    double stands_for;           /* this many particles of the source */
} sampled_particle;

typedef struct {
    const rp_plasma_config *config;
    sampled_particle *items;
    int64_t count, capacity;
    double outflow; /* the speed at which its plasma as a whole expands, over its thermal speed */
} sample;

/* How far the domain has moved along a grid axis, in m. */
static double travel_at(const rp_plasma_config *config, int axis, double time)
{
    if (config->motion.shifts && axis == config->motion.axis)
        return rp_grid_travel(config) * config->grid.spacing[axis] * time /
               fmax(config->duration, config->dt);
    return config->grid_velocity[axis] * time;
}

static sampled_particle *add_particle(sample *all, const rp_source *source, const double position[3],
                                      const double u[3], const double drift[3])
{
    const double rest = rp_rest_energy_of(source), energy = sqrt(rest * rest + rp_dot3(u, u));
    const double light = all->config->species[source->species].pushed ? RP_LIGHT_SPEED : 0.0;
    all->items = rp_reserve(all->items, &all->capacity, all->count + 1, sizeof(sampled_particle));
    sampled_particle *particle = &all->items[all->count++];
    *particle = (sampled_particle){.stands_for = 1.0};
    for (int c = 0; c < 3; c++) {
        particle->position[c] = position[c];
        particle->u[c] = u[c];
        particle->drift[c] = light * drift[c];
        particle->scatter[c] = light * (u[c] / energy - drift[c]);
    }
    return particle;
}

static void add_listed(const rp_source *source, const rp_listed *particle, const rp_bin_position *place,
                       double stands_for, void *all)
{
    (void)place;
    add_particle(all, source, particle->position, particle->u, (double[]){0.0, 0.0, 0.0})->stands_for =
        stands_for;
}

static double entry_of(const rp_plasma_config *config, const sampled_particle *particle)
{
    const int axis = config->motion.axis, c = rp_component_along(config->grid.dims, axis);
    const double ahead = particle->position[c] -
                         fmin(fmax(particle->position[c], config->grid.lo[axis]), config->grid.hi[axis]);
    return ahead == 0.0 ? 0.0 : fabs(ahead / (travel_at(config, axis, 1.0) - particle->drift[c]));
}

static void add_site(const rp_source *source, const double in_lab[3], void *context)
{
    sample *all = context;
    const rp_plasma_config *config = all->config;
    const rp_species_config *species = &config->species[source->species];
    const double density = rp_profile_at(source, RP_DENSITY, in_lab);
    if (!rp_is_within_bounds(source->config, in_lab) || !(density >= source->config->density_min))
        return;
    const double position[3] = {in_lab[0], in_lab[1], in_lab[2] / source->config->stretch};
    rp_source_batch one;
    one.count = 0;
    rp_add_to_batch(&one, (rp_subject){{all->count}, 0}, in_lab);
    rp_batch_column drawn[3];
    rp_draw_momenta(source, &one, drawn);
    double u[3] = {drawn[0][0], drawn[1][0], drawn[2][0]}, drift[3];
    rp_boost_momentum(config->boost, rp_rest_energy_of(source), u);
    rp_drift_velocity(source, 0.0, position, drift);
    sampled_particle *particle = add_particle(all, source, position, u, drift);
    particle->entry = entry_of(config, particle);
    if (rp_oscillates(species) && rp_has_solver(config))
        particle->frequency = fabs(species->charge) * sqrt(density / (RP_EPSILON0 * species->mass));
}

/* A plasma flows out at the speed of sound, which the lightest species of the opposite charge sets. */
static double outflow_of(const rp_plasma_config *config, const rp_species_config *species)
{
    double ratio = 0.0;
    for (const rp_species_config *other = config->species; other < config->species + config->species_count;
         other++)
        if (other->pushed && other->charge * species->charge < 0.0)
            ratio = fmax(ratio, species->mass / other->mass);
    return 1.5 * sqrt(ratio);
}

/* Samples a source. An error of its functions is dropped here: the run reports it at its own points. */
static sample sample_source(const rp_source *source)
{
    const rp_plasma_config *config = source->run_config;
    const rp_error before = *source->error;
    sample all = {config, .outflow = outflow_of(config, &config->species[source->species])};
    if (rp_fills_cells(source->config))
        rp_sample_source(source, RP_SEARCHED_POINTS, add_site, &all);
    else
        rp_sample_list(source, add_listed, &all);
    *source->error = before;
    return all;
}

/* The time for which a particle has in effect flown freely. A sheath holds it back after a few 1 / omega_p,
 * and the charge that has escaped then grows only as sqrt(log t). */
static double free_time(const sample *all, const sampled_particle *particle, double time)
{
    const double age = time - particle->entry;
    if (particle->frequency == 0.0)
        return age;
    return fmin(age,
                2.0 * sqrt(log(2.0 + particle->frequency * age)) / particle->frequency + all->outflow * age);
}

static bool keeps_particles(const rp_plasma_config *config, int axis, int side)
{
    return config->walls.kind[axis][side] != RP_WALL_ABSORBING;
}

/* Sets the particle's coordinates at a time, and returns the face beyond which it then is, or INSIDE.
 * Reflecting and periodic faces send it back. */
static int view_at(const sample *all, const sampled_particle *particle, double time, rp_particle_view *view)
{
    const rp_plasma_config *config = all->config;
    const rp_grid *grid = &config->grid;
    int face = INSIDE;
    *view = (rp_particle_view){
        .coordinates = {time, [RP_VIEW_MOMENTUM] = particle->u[0], particle->u[1], particle->u[2]}};
    for (int axis = 0; axis < grid->dims; axis++) {
        const int c = rp_component_along(grid->dims, axis);
        const double lo = grid->lo[axis] + travel_at(config, axis, time),
                     length = grid->hi[axis] - grid->lo[axis];
        double share = (particle->position[c] + particle->drift[c] * time +
                        particle->scatter[c] * free_time(all, particle, time) - lo) /
                       length;
        if (grid->periodic[axis])
            share -= floor(share);
        else if (keeps_particles(config, axis, 0) && keeps_particles(config, axis, 1))
            share = fabs(remainder(share, 2.0));
        else if (keeps_particles(config, axis, share > 0.0))
            share = share < 0.0 ? -share : fmin(share, 2.0 - share);
        face = share >= 0.0 && share <= 1.0 ? face : 2 * axis + (share > 0.0);
        view->coordinates[RP_VIEW_POSITION + c] = lo + share * length;
        view->cell[axis] =
            (int64_t)fmin(fmax(share, 0.0) * (double)grid->cells[axis], (double)grid->cells[axis] - 1.0);
    }
    return face;
}

static bool passes(const rp_plotted_species *plotted, const rp_particle_view *view)
{
    return plotted->filter.length == 0 || rp_evaluate(plotted->filter, view->coordinates) != 0.0;
}

static void view_from_lab(const rp_source *source, rp_particle_view *view)
{
    const rp_boost back = rp_back_to_lab(source->run_config->boost);
    double light_time = RP_LIGHT_SPEED * view->coordinates[RP_VIEW_TIME];
    rp_boost_pair(back, &light_time, &view->coordinates[RP_VIEW_POSITION + 2]);
    rp_boost_momentum(back, rp_rest_energy_of(source), &view->coordinates[RP_VIEW_MOMENTUM]);
    view->coordinates[RP_VIEW_TIME] = light_time / RP_LIGHT_SPEED;
}

/* The time of the dump that comes after a share of an output's dumps. */
static double time_of_dump(const rp_plasma_config *config, const rp_output *output, double share)
{
    int64_t first = 0, last = (int64_t)fmin(ceil(config->duration / config->dt - 0.001), 0x1p62);
    const double earlier = share * rp_intervals_count(&output->intervals, output->at_end, last);
    while (first < last) {
        const int64_t middle = first + (last - first) / 2;
        if (rp_intervals_count(&output->intervals, false, middle) > earlier)
            last = middle;
        else
            first = middle + 1;
    }
    return (double)first * config->dt;
}

/* A snapshot in the lab collects particles at all times of the run. */
double rp_guess_dumped_share(const rp_source *source, const rp_series *series,
                             const rp_plotted_species *plotted, bool is_in_lab)
{
    const rp_plasma_config *config = source->run_config;
    const rp_box cells = series->crops_particles ? series->region.cells : rp_unbounded_box();
    const sample all = sample_source(source);
    double present = 0.0, chosen = 0.0;
    for (int i = 0; i < SAMPLED_TIMES; i++) {
        const double share = (i + 0.5) / SAMPLED_TIMES;
        const double time =
            is_in_lab ? share * config->duration : time_of_dump(config, series->diagnostic.output, share);
        for (const sampled_particle *particle = all.items; particle < all.items + all.count; particle++) {
            rp_particle_view view;
            const bool is_inside = time >= particle->entry && view_at(&all, particle, time, &view) == INSIDE;
            /* The estimate of the particle count assumes that those which are not injected stay. */
            present += is_inside || !source->config->continuous ? particle->stands_for : 0.0;
            if (!is_inside || !rp_box_holds(&cells, view.cell))
                continue;
            if (is_in_lab)
                view_from_lab(source, &view);
            chosen += passes(plotted, &view) ? particle->stands_for : 0.0;
        }
    }
    free(all.items);
    return present > 0.0 ? chosen / present : 1.0;
}

/* Finds by bisection where a particle leaves. Returns the face, or INSIDE if it stays to the end. */
static int find_exit(const sample *all, const sampled_particle *particle, rp_particle_view *view)
{
    double inside = particle->entry, outside = all->config->duration;
    if (!(inside < outside) || view_at(all, particle, outside, view) == INSIDE)
        return INSIDE;
    for (int turn = 0; turn < BISECTIONS; turn++) {
        const double middle = 0.5 * (inside + outside);
        if (view_at(all, particle, middle, view) == INSIDE)
            inside = middle;
        else
            outside = middle;
    }
    return view_at(all, particle, outside, view);
}

double rp_guess_scraped(const rp_source *source, const rp_plotted_species *plotted, double particles,
                        rp_scraped_guess faces[6])
{
    const rp_species_walls *walls = rp_walls_of(source->run_config, source->species);
    const sample all = sample_source(source);
    double sampled = 0.0, saved = 0.0;
    for (const sampled_particle *particle = all.items; particle < all.items + all.count; particle++)
        sampled += particle->stands_for;
    for (const sampled_particle *particle = all.items; particle < all.items + all.count; particle++) {
        rp_particle_view view;
        const int face = find_exit(&all, particle, &view);
        if (face == INSIDE || !walls->saved[face / 2][face % 2] || !passes(plotted, &view))
            continue;
        const double time = view.coordinates[RP_VIEW_TIME];
        rp_scraped_guess *guess = &faces[face];
        guess->first_time = guess->particles > 0.0 ? fmin(guess->first_time, time) : time;
        guess->last_time = fmax(guess->last_time, time);
        guess->particles += particles * particle->stands_for / sampled;
        saved += particles * particle->stands_for / sampled;
    }
    free(all.items);
    return saved;
}
