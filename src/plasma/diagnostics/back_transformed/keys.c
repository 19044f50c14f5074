/* keys.c: the times and the grid of a back-transformed diagnostic, by WarpX's rules. */
#include "btd.h"
#include "plasma/boost/boost.h"

#include "rapidity/series_keys.h"

#include <stdlib.h>

enum { MOST_SNAPSHOTS = 10000, MOST_SLICES_PER_STEP = 1 << 20 };

/* A step gets several slices if one would be thicker than this many of the lab's cells. A large boost gives
 * slices of up to two. */
static const double thickest_slice = 3.0;

enum { COUNT, PERIOD, DISTANCE, BUFFER, HAS_FIELDS, HAS_PARTICLES, SLICES, FILLS_ENDS, SYNCHRONISES };

static const rp_key keys[] = {
    [COUNT] = {"<diag>.num_snapshots_lab", RP_KEY_INTEGER, .range = RP_BETWEEN(1, MOST_SNAPSHOTS),
               .help = "The number of snapshots. Or `<diag>.intervals` lists which multiples of their "
                       "spacing are taken."},
    [PERIOD] = {"<diag>.dt_snapshots_lab", RP_KEY_REAL, "s", .range = RP_POSITIVE,
                .help = "The time in the lab between two snapshots."},
    [DISTANCE] = {"<diag>.dz_snapshots_lab", RP_KEY_REAL, "m", .range = RP_POSITIVE,
                  .help = "In place of dt_snapshots_lab: the distance that the window moves in the lab "
                          "between two snapshots."},
    [BUFFER] =
        {"<diag>.buffer_size", RP_KEY_INTEGER, .default_value = "256", .range = RP_BETWEEN(1, 1 << 20),
         .help =
             "A snapshot's cells along z are rounded up to a multiple of this. It has no bearing on memory."},
    [HAS_FIELDS] = {"<diag>.do_back_transformed_fields", RP_KEY_SWITCH, .default_value = "1",
                    .help = "Write fields."},
    [HAS_PARTICLES] = {"<diag>.do_back_transformed_particles", RP_KEY_SWITCH, .default_value = "1",
                       .help = "Write particles."},
    [SLICES] =
        {"<diag>.slices_per_step", RP_KEY_INTEGER, .default_value = "1", .safe_default = "0",
         .range = RP_BETWEEN(0, MOST_SLICES_PER_STEP),
         .reason =
             "at so small a boost one slice in a step would skip over short waves; 0 gives one to each cell",
         .help = "Rapidity's own: further slices are interpolated in time. With 0, each cell of the lab has "
                 "one."},
    [FILLS_ENDS] = {"<diag>.fill_end_slices", RP_KEY_SWITCH, .default_value = "0", .safe_default = "1",
                    .reason = "the slices at the ends of the window would be lost",
                    .help = "Rapidity's own: a slice beyond the centre of the window's first or last cell "
                            "takes that cell's values."},
    [SYNCHRONISES] =
        {"<diag>.synchronize_lab_momenta", RP_KEY_SWITCH, .default_value = "0", .safe_default = "1",
         .reason = "the momenta would lag by half a step, which can be long in the lab",
         .help =
             "Rapidity's own: the momenta are those of the snapshot's time, and not of half a step earlier."},
};

const rp_key_table rp_btd_keys = RP_OUTPUT_KEY_TABLE("Back-transformed snapshots", keys);

static int compare_integers(const void *first, const void *second)
{
    const int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

/* Lists the multiples of the period that get a snapshot, sorted and without repeats. Returns their number,
 * or 0 if there are too many. */
static int list_multiples(rp_intervals intervals, int64_t multiples[MOST_SNAPSHOTS])
{
    int count = 0, kept = 0;
    for (const struct rp_slice *slice = intervals.slices; slice < intervals.slices + intervals.count;
         slice++) {
        const int64_t first = rp_max(slice->start, 0);
        const int64_t more =
            slice->period > 0 && slice->stop >= first ? (slice->stop - first) / slice->period : -1;
        if (more >= MOST_SNAPSHOTS - count)
            return 0;
        for (int64_t i = 0; i <= more; i++)
            multiples[count++] = first + i * slice->period;
    }
    qsort(multiples, (size_t)count, sizeof *multiples, compare_integers);
    for (int i = 0; i < count; i++)
        if (i == 0 || multiples[i] != multiples[i - 1])
            multiples[kept++] = multiples[i];
    return kept;
}

static int read_multiples(rp_deck *deck, const char *diag, int64_t multiples[MOST_SNAPSHOTS])
{
    const rp_key *intervals_key = &rp_series_key[RP_SERIES_INTERVALS];
    if (!rp_deck_has(deck, intervals_key, diag)) {
        const struct rp_slice all = {0, rp_deck_integer(deck, &keys[COUNT], diag) - 1, 1};
        return list_multiples((rp_intervals){1, &all}, multiples);
    }
    const int count = list_multiples(rp_deck_intervals(deck, intervals_key, diag), multiples);
    if (rp_deck_has(deck, &keys[COUNT], diag))
        rp_deck_refuse(deck, &keys[COUNT], diag, "give either this or %s.intervals, not both", diag);
    else if (count == 0 && rp_deck_is_valid(deck, intervals_key, diag))
        rp_deck_refuse(deck, intervals_key, diag,
                       "must list 1 to %d snapshots, as start:stop or start:stop:period", MOST_SNAPSHOTS);
    return count;
}

static double read_period(rp_deck *deck, const rp_plasma_config *config, const char *diag)
{
    if (!rp_deck_has(deck, &keys[DISTANCE], diag))
        return rp_deck_real(deck, &keys[PERIOD], diag);
    if (config->motion.shifts && config->motion.lab_velocity <= 0.0)
        rp_deck_refuse(deck, &keys[DISTANCE], diag,
                       "needs a window that moves up in the lab; use dt_snapshots_lab");
    return rp_deck_real(deck, &keys[DISTANCE], diag) / config->motion.lab_velocity;
}

static bool can_back_transform(const rp_plasma_config *config)
{
    return rp_is_boosted(config) && rp_is_electromagnetic(config) && rp_shifts_throughout(config);
}

/* The thickness of one step's slice, in the lab. */
static double sweep_of_step(const rp_plasma_config *config)
{
    return RP_LIGHT_SPEED * config->dt / (config->boost.beta * config->boost.gamma);
}

static void read_slicing(rp_deck *deck, const rp_plasma_config *config, const char *diag, rp_btd *btd)
{
    const double cells =
        sweep_of_step(config) / (rp_domain_stretch(config) * config->grid.spacing[config->grid.dims - 1]);
    if (cells > thickest_slice)
        rp_deck_choose_default(deck, &keys[SLICES], diag);
    const int64_t asked = rp_deck_integer(deck, &keys[SLICES], diag);
    btd->slices_per_step = asked > 0 ? asked : (int64_t)fmin(ceil(cells), 0x1p31);
    btd->fills_end_slices = rp_read_safe_switch(deck, &keys[FILLS_ENDS], diag);
}

/* The tick at which the plane of a snapshot at `time` passes a place that starts at z and moves with the
 * window. */
static double tick_of_passing(const rp_plasma_config *config, const rp_btd *btd, double time, double z)
{
    const double speed = RP_LIGHT_SPEED / config->boost.beta;
    return (speed * time / config->boost.gamma - z) / (speed + config->motion.velocity) / config->dt *
           (double)btd->slices_per_step;
}

/* Multiple 0 is the lab's time at which the run starts at the front of the domain. Returns false if a step
 * or a count would be too large. */
static bool place_snapshots(const rp_plasma_config *config, const int64_t *multiples, double period,
                            double buffer, rp_btd *btd, rp_snapshot *snapshots)
{
    const rp_grid *grid = &config->grid;
    const int z = grid->dims - 1;
    const double gamma = config->boost.gamma, beta = config->boost.beta, stretch = rp_domain_stretch(config);
    const double per_step = (double)btd->slices_per_step;
    const double spacing = sweep_of_step(config) / per_step;
    const double rear = stretch * (grid->lo[z] + (double)btd->series.region.cells.lo[z] * grid->spacing[z]);
    const double front = stretch * (grid->lo[z] + (double)btd->series.region.cells.hi[z] * grid->spacing[z]);
    const double slices = buffer * ceil(fmax(floor((front - rear) / spacing), 1.0) / buffer);
    const double filled = ceil((double)multiples[btd->snapshot_count - 1] * stretch * period / config->dt) +
                          ceil((slices - 1.0) / per_step);
    if (!(slices < 0x1p31 && filled * per_step < 0x1p52))
        return false;
    btd->slice_spacing = spacing;
    btd->slice_count = (int64_t)slices;
    btd->filling_steps = (int64_t)filled;
    for (int i = 0; i < btd->snapshot_count; i++) {
        const double time = (double)multiples[i] * period + gamma * beta * grid->hi[z] / RP_LIGHT_SPEED;
        const double z_lo = front + config->motion.lab_velocity * time + (0.5 - slices) * spacing;
        const double at_step_0 = RP_LIGHT_SPEED * time / beta;
        const double last_tick = floor((at_step_0 - z_lo) / spacing);
        /* Each slice is centred where it is taken, which is up to half a cell from where WarpX says. */
        snapshots[i] = (rp_snapshot){time,
                                     at_step_0 - (last_tick + 0.5) * spacing,
                                     (int64_t)ceil(last_tick / per_step),
                                     (int64_t)last_tick,
                                     (int64_t)ceil(tick_of_passing(config, btd, time, grid->hi[z]) - 0.5),
                                     (int64_t)floor(tick_of_passing(config, btd, time, grid->lo[z]) + 0.5)};
        btd->filling_steps = rp_max(btd->filling_steps, snapshots[i].last_step);
    }
    return true;
}

static void schedule(rp_deck *deck, const rp_btd *btd, rp_output *output)
{
    const int count = btd->snapshot_count;
    struct rp_slice *slices = rp_deck_array(deck, count, sizeof *slices);
    int64_t *steps = rp_deck_array(deck, count, sizeof *steps);
    for (int i = 0; i < count; i++) {
        steps[i] = btd->snapshots[i].last_step;
        slices[i] = (struct rp_slice){steps[i], steps[i], 1};
    }
    output->intervals = (rp_intervals){count, slices};
    output->gathered_count = count;
    output->finishing_steps = steps;
}

static void read_snapshots(const rp_config_reader *reader, rp_btd *btd)
{
    rp_deck *deck = reader->deck;
    const char *name = btd->series.diagnostic.output->name;
    int64_t *multiples = rp_deck_array(deck, MOST_SNAPSHOTS, sizeof *multiples);
    const int count = read_multiples(deck, name, multiples);
    const double period = read_period(deck, reader->config, name);
    const double buffer = (double)rp_deck_integer(deck, &keys[BUFFER], name);
    btd->slices_per_step = 1;
    if (rp_deck_error_count(deck) == 0 && rp_deck_switch(deck, &keys[HAS_FIELDS], name))
        read_slicing(deck, reader->config, name, btd);
    if (reader->config->species_count > 0 && rp_deck_switch(deck, &keys[HAS_PARTICLES], name))
        btd->synchronises_momenta = rp_read_safe_switch(deck, &keys[SYNCHRONISES], name);
    if (rp_deck_error_count(deck) > 0)
        return;
    rp_snapshot *snapshots = rp_deck_array(deck, count, sizeof *snapshots);
    btd->snapshots = snapshots;
    btd->snapshot_count = count;
    if (place_snapshots(reader->config, multiples, period, buffer, btd, snapshots))
        schedule(deck, btd, btd->series.diagnostic.output);
    else
        rp_deck_refuse(deck, &keys[rp_deck_has(deck, &keys[DISTANCE], name) ? DISTANCE : PERIOD], name,
                       "the snapshots would take more steps than can be counted");
}

void rp_configure_btd(void *self, rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    rp_btd *btd = self;
    rp_series *series = &btd->series;
    const char *name = series->diagnostic.output->name;
    rp_read_series(reader, series, false);
    rp_read_plotted_region(reader, series);
    const int64_t *ratio = series->region.ratio;
    if (!can_back_transform(reader->config))
        rp_deck_refuse(deck, &rp_diagnostic_type_key, name,
                       "BackTransformed needs warpx.gamma_boost above 1, a solver of Maxwell's equations, "
                       "and a window that moves from the first step on and never stops");
    else if (ratio[0] > 1 || ratio[1] > 1 || ratio[2] > 1)
        rp_deck_refuse(deck, &rp_diagnostic_type_key, name, "BackTransformed output cannot be coarsened");
    read_snapshots(reader, btd);
    if (rp_deck_switch(deck, &keys[HAS_FIELDS], name))
        rp_read_plotted_fields(reader, series, true);
    if (rp_deck_switch(deck, &keys[HAS_PARTICLES], name) && rp_writes_particles(reader, series, false))
        rp_read_plotted_species(reader, series, false);
    reader->config->sums_density_each_step = true;
    reader->config->saves_spooled_rows = true;
    reader->output_steps = rp_max(reader->output_steps, btd->filling_steps);
}
