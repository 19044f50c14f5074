/* profiles.c: a source's densities and momenta. Of those in files, a rank holds only the box that it needs.
 */
#include "sources.h"

#include <stdlib.h>

struct rp_sampled_profile {
    rp_mesh_file *file;
    rp_mesh_info mesh;
    double scale;
    rp_box cached; /* points of the file, along (x, y, z) */
    int64_t stride[3];
    double *values;
};

static bool is_charge_density(rp_dimension unit)
{
    return unit.length == -3.0 && unit.mass == 0.0 && unit.time == 1.0 && unit.current == 1.0;
}

/* Returns NULL if none of these profiles has a function. */
static rp_formulas *formulas_of(const rp_source_spec *config, int first, int count)
{
    rp_expression functions[RP_SOURCE_PROFILES];
    bool any = false;
    for (int n = 0; n < count; n++) {
        functions[n] = config->profiles[first + n].function;
        any = any || functions[n].length > 0;
    }
    return any ? rp_formulas_create(functions, count, 0, NULL) : NULL;
}

void rp_open_profiles(rp_source *source)
{
    const rp_plasma_config *config = source->run_config;
    source->density = formulas_of(source->config, RP_DENSITY, 1);
    source->momenta = formulas_of(source->config, RP_MEAN, RP_SOURCE_PROFILES - RP_MEAN);
    for (int which = 0; which < RP_SOURCE_PROFILES; which++) {
        const rp_profile_file *name = &source->config->files[which];
        if (!name->path)
            continue;
        rp_sampled_profile *profile = source->sampled[which] = rp_allocate(1, sizeof *profile);
        rp_error error = {0};
        profile->file = rp_mesh_file_open(name->path, name->record, name->component, config->grid.dims,
                                          &profile->mesh, &error);
        if (!profile->file)
            rp_source_fail(source, source->config->profiles[which].key, "%s", error.message);
        else if (profile->mesh.version != name->version) /* a move of patches opens it again */
            rp_source_fail(source, source->config->profiles[which].key, "%s has changed since the run began",
                           name->path);
        const bool is_charge = which == RP_DENSITY && is_charge_density(profile->mesh.dimension);
        profile->scale = is_charge ? 1.0 / config->species[source->species].charge : 1.0;
    }
}

void rp_close_profiles(const rp_source *source)
{
    rp_formulas_destroy(source->density);
    rp_formulas_destroy(source->momenta);
    for (int which = 0; which < RP_SOURCE_PROFILES; which++) {
        rp_sampled_profile *profile = source->sampled[which];
        if (profile) {
            rp_mesh_file_close(profile->file);
            free(profile->values);
            free(profile);
        }
    }
}

/* A position in points of the file, counted from its first. */
static double coordinate(const rp_mesh_info *mesh, int c, double position)
{
    return (position - mesh->first[c]) / mesh->spacing[c];
}

/* The file's points that cover a box, with one to spare on each side against rounding. */
static rp_box points_around(const rp_mesh_info *mesh, const double lo[3], const double hi[3])
{
    rp_box box;
    for (int c = 0; c < 3; c++) {
        const double last = (double)(mesh->count[c] - 1);
        box.lo[c] = (int64_t)fmin(fmax(floor(coordinate(mesh, c, lo[c])) - 1.0, 0.0), last);
        box.hi[c] = (int64_t)fmin(fmax(floor(coordinate(mesh, c, hi[c])) + 2.0, 0.0), last) + 1;
    }
    return box;
}

static bool holds(const rp_box *outer, const rp_box *inner)
{
    const int64_t last[3] = {inner->hi[0] - 1, inner->hi[1] - 1, inner->hi[2] - 1};
    return rp_box_holds(outer, inner->lo) && rp_box_holds(outer, last);
}

static void read_box(const rp_source *source, int which, const rp_box *box)
{
    rp_sampled_profile *profile = source->sampled[which];
    const char *key = source->config->profiles[which].key;
    double count = 1.0;
    for (int c = 0; c < 3; c++)
        count *= (double)(box->hi[c] - box->lo[c]);
    free(profile->values);
    profile->values = NULL;
    profile->cached = (rp_box){0};
    const double available = fmin(rp_node_memory() / source->comm->node_size, rp_process_memory());
    if (count * sizeof(double) > available) {
        rp_source_fail(source, key,
                       "too large for memory: a rank needs %.3g GB of this mesh, and has %.3g GB",
                       1e-9 * count * sizeof(double), 1e-9 * available);
        return;
    }
    profile->values = rp_allocate((int64_t)count, sizeof *profile->values);
    rp_error error = {0};
    if (rp_mesh_file_read(profile->file, box, profile->values, profile->stride, &error) == RP_OK)
        profile->cached = *box;
    else
        rp_source_fail(source, key, "%s", error.message);
}

void rp_cover_profiles(const rp_source *source, const double lo[3], const double hi[3], const double ahead[3])
{
    double wide_lo[3], wide_hi[3];
    for (int c = 0; c < 3; c++) {
        wide_lo[c] = lo[c] + fmin(ahead[c], 0.0);
        wide_hi[c] = hi[c] + fmax(ahead[c], 0.0);
    }
    for (int which = 0; which < RP_SOURCE_PROFILES; which++) {
        const rp_sampled_profile *profile = source->sampled[which];
        if (!profile)
            continue;
        const rp_box needed = points_around(&profile->mesh, lo, hi);
        const rp_box wanted = points_around(&profile->mesh, wide_lo, wide_hi);
        if (!holds(&profile->cached, &needed))
            read_box(source, which, &wanted);
    }
}

double rp_profile_points(const rp_source *source, const double lo[3], const double hi[3])
{
    double points = 0.0;
    for (int which = 0; which < RP_SOURCE_PROFILES; which++)
        if (source->sampled[which]) {
            const rp_box box = points_around(&source->sampled[which]->mesh, lo, hi);
            points += (double)(box.hi[0] - box.lo[0]) * (double)(box.hi[1] - box.lo[1]) *
                      (double)(box.hi[2] - box.lo[2]);
        }
    return points;
}

bool rp_reads_profiles(const rp_source *source)
{
    for (int which = 0; which < RP_SOURCE_PROFILES; which++)
        if (source->sampled[which])
            return true;
    return false;
}

/* The interpolation is linear. Values at cell centres also hold for the outer halves of the outer cells. */
double rp_interpolate_profile(const rp_sampled_profile *profile, const double position[3])
{
    const rp_mesh_info *mesh = &profile->mesh;
    int64_t start = 0, step[3] = {0, 0, 0};
    double fraction[3] = {0.0, 0.0, 0.0};
    for (int c = 0; c < 3; c++) {
        const double last = (double)(mesh->count[c] - 1), at = coordinate(mesh, c, position[c]);
        if (!(at >= -mesh->margin[c] && at < last + mesh->margin[c]))
            return 0.0;
        const double inside = fmin(fmax(at, 0.0), last);
        const int64_t point = (int64_t)inside;
        fraction[c] = inside - (double)point;
        step[c] = fraction[c] > 0.0 ? profile->stride[c] : 0;
        if (point < profile->cached.lo[c] || point + (step[c] != 0) >= profile->cached.hi[c])
            return NAN; /* reading has failed */
        start += (point - profile->cached.lo[c]) * profile->stride[c];
    }
    double corners[8];
    for (int i = 0; i < 8; i++)
        corners[i] = profile->values[start + (i & 1) * step[0] + (i >> 1 & 1) * step[1] + (i >> 2) * step[2]];
    for (int c = 2; c >= 0; c--)
        for (int i = 0; i < 1 << c; i++)
            corners[i] += fraction[c] * (corners[i + (1 << c)] - corners[i]);
    return profile->scale * corners[0];
}

/* A source that serves only an estimate has no `formulas`, and takes one point at a time. */
static void find_profiles(const rp_source *source, const rp_formulas *formulas, int first, int count,
                          const rp_source_batch *batch, rp_batch_column *values)
{
    double *evaluated[RP_SOURCE_PROFILES] = {NULL};
    for (int which = first; which < first + count; which++) {
        double *column = values[which - first];
        const double constant = source->config->profiles[which].constant;
        if (!rp_profile_varies(source, which)) {
            for (int n = 0; n < batch->count; n++)
                column[n] = constant;
        } else if (formulas && !source->sampled[which]) {
            evaluated[which - first] = column;
        } else {
            for (int n = 0; n < batch->count; n++) {
                double position[3];
                rp_position_in_batch(batch, n, position);
                column[n] = rp_profile_at(source, which, position);
            }
        }
    }
    const double *arguments[3] = {batch->position[0], batch->position[1], batch->position[2]};
    if (formulas)
        rp_formulas_evaluate(formulas, arguments, batch->count, evaluated);
}

void rp_find_densities(const rp_source *source, const rp_source_batch *batch, rp_batch_column densities)
{
    find_profiles(source, source->density, RP_DENSITY, 1, batch, (rp_batch_column *)densities);
}

void rp_find_momentum_profiles(const rp_source *source, const rp_source_batch *batch,
                               rp_batch_column values[6])
{
    find_profiles(source, source->momenta, RP_MEAN, RP_SOURCE_PROFILES - RP_MEAN, batch, values);
}
