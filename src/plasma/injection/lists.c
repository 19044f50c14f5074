/* lists.c: particles that are known by their place in a list: the deck's, a beam's or a file's. Where one
 * lies shows only once it is made, so each rank makes a share and sends it to the owners. */
#include "sources.h"

#include <stdlib.h>
#include <string.h>

enum {
    BATCH = 1 << 16,    /* particles that a rank makes at a time */
    SAMPLE = 256,       /* consecutive particles */
    LEAST_SAMPLES = 64, /* at which an estimate looks; more on many ranks */
};

struct rp_list_entry {
    int64_t bin; /* its number in the patch */
    const rp_packed_particle *packed;
};
typedef struct rp_list_entry entry;

void rp_make_deck_particles(const rp_source *source, int64_t first, int count, rp_listed *particles)
{
    const rp_source_spec *config = source->config;
    for (int n = 0; n < count; n++) {
        particles[n] = (rp_listed){.weight = config->weight[first + n], .exists = true};
        for (int c = 0; c < 3; c++) {
            particles[n].position[c] = config->position[c][first + n];
            particles[n].u[c] = config->u[c][first + n];
        }
    }
}

/* `columns` points at the particle's value in the first of RP_COLUMN_COUNT columns. */
static rp_listed file_particle(const rp_source *source, int64_t index, const double *columns, int64_t stride)
{
    static const char *const names[] = {"x", "y", "z", "momentum", "momentum", "momentum", "weighting"};
    const rp_source_spec *config = source->config;
    const double mass = source->run_config->species[source->species].mass;
    rp_listed particle = {.weight = columns[RP_COLUMN_WEIGHT * stride]};
    for (int column = 0; column < RP_COLUMN_COUNT; column++) {
        const double value = columns[column * stride];
        if (!isfinite(value) || (column == RP_COLUMN_WEIGHT && value < 0.0)) {
            rp_source_fail(source, config->count_key, "particle %lld of %s has the %s %g", (long long)index,
                           config->path, names[column], value);
            return particle;
        }
    }
    for (int c = 0; c < 3; c++) {
        particle.position[c] = columns[(RP_COLUMN_POSITION + c) * stride] + (c == 2 ? config->z_shift : 0.0);
        particle.u[c] = columns[(RP_COLUMN_MOMENTUM + c) * stride] / (mass * RP_LIGHT_SPEED);
    }
    for (int c = 0; c < 3; c++)
        rp_check_momentum(source, config->count_key, particle.u[c], particle.position);
    particle.exists = rp_is_within_bounds(config, particle.position);
    return particle;
}

static void read_particles(const rp_source *source, int64_t first, int64_t count, rp_listed *particles)
{
    double *columns = rp_allocate(count * RP_COLUMN_COUNT, sizeof *columns);
    rp_error error = {0};
    if (rp_beam_file_read(source->file, first, count, columns, &error) != RP_OK)
        rp_source_fail(source, source->config->count_key, "%s", error.message);
    for (int64_t i = 0; i < count; i++)
        particles[i] =
            error.status == RP_OK ? file_particle(source, first + i, &columns[i], count) : (rp_listed){0};
    free(columns);
}

/* Takes a particle into the boosted frame, where it coasts from the lab's time 0 to the frame's. */
static void boost_particle(const rp_source *source, rp_listed *particle)
{
    const rp_boost boost = source->run_config->boost;
    const rp_species_config *species = &source->run_config->species[source->species];
    const double rest = rp_rest_energy_of(source);
    double light_time = 0.0;
    rp_boost_pair(boost, &light_time, &particle->position[2]);
    rp_boost_momentum(boost, rest, particle->u);
    const double energy = sqrt(rest * rest + rp_dot3(particle->u, particle->u));
    for (int c = species->adjusts_across ? 0 : 2; c < 3; c++)
        particle->position[c] -= light_time * (particle->u[c] / energy);
    particle->u[2] *= species->propagates_backward ? -1.0 : 1.0;
}

static void make_particles(const rp_source *source, int64_t first, int64_t count, rp_listed *particles)
{
    if (source->file)
        read_particles(source, first, count, particles);

#pragma omp parallel for schedule(static) if (count > SAMPLE)
    for (int64_t done = 0; done < count; done += RP_SOURCE_BATCH) {
        const int batch = (int)rp_min(RP_SOURCE_BATCH, count - done);
        if (!source->file)
            source->config->type->make(source, first + done, batch, particles + done);
        for (int n = 0; rp_is_boosted(source->run_config) && n < batch; n++)
            boost_particle(source, &particles[done + n]);
    }
}

static double wrapped(double position, double lo, double hi)
{
    if (position >= lo && position < hi)
        return position;
    const double rest = fmod(position - lo, hi - lo);
    const double image = lo + (rest < 0.0 ? rest + (hi - lo) : rest);
    return image < hi ? image : lo;
}

bool rp_locate_position(const rp_grid *grid, int order, const double xyz[3], rp_bin_position *place)
{
    *place = (rp_bin_position){{0}, {0}};
    for (int axis = 0; axis < grid->dims; axis++) {
        double position = xyz[rp_component_along(grid->dims, axis)];
        if (grid->periodic[axis])
            position = wrapped(position, grid->lo[axis], grid->hi[axis]);
        if (!(position >= grid->lo[axis] && position < grid->hi[axis]))
            return false;
        /* Rounding must not carry a particle that is just inside onto the high face. */
        double cells = (position - grid->lo[axis]) / grid->spacing[axis];
        if (cells >= (double)grid->cells[axis])
            cells = nextafter((double)grid->cells[axis], 0.0);
        place->fraction[axis] = cells - floor(cells) + rp_bin_shift(order);
        if (place->fraction[axis] >= 1.0 + rp_bin_shift(order))
            place->fraction[axis] = nextafter(place->fraction[axis], 0.0);
        place->bin[axis] = (int64_t)cells + rp_normalise_fraction(&place->fraction[axis]);
        rp_keep_in_domain(grid, order, axis, &place->bin[axis], place->fraction[axis]);
    }
    return true;
}

/* Returns false for a particle beyond a wall, or one that does not exist. */
static bool locate(const rp_plasma_config *config, const rp_listed *particle, rp_bin_position *place)
{
    return particle->exists && rp_locate_position(&config->grid, config->order, particle->position, place);
}

void rp_sample_list(const rp_source *source, rp_list_visitor *visit, void *context)
{
    const rp_comm *comm = source->comm;
    const int64_t total = source->config->listed;
    const int64_t stretch =
        rp_max(SAMPLE, rp_divide_up(total, rp_max(LEAST_SAMPLES, 4 * (int64_t)comm->size)));
    rp_listed *particles = rp_allocate(SAMPLE, sizeof *particles);
    for (int64_t first = comm->rank * stretch; first < total; first += comm->size * stretch) {
        const int64_t count = rp_min(SAMPLE, total - first);
        make_particles(source, first, count, particles);
        for (int64_t i = 0; i < count; i++) {
            rp_bin_position place;
            if (locate(source->run_config, &particles[i], &place))
                visit(source, &particles[i], &place, (double)rp_min(stretch, total - first) / (double)count,
                      context);
        }
    }
    free(particles);
}

static int64_t number_in_patch(const rp_box *patch, int64_t i, int64_t j, int64_t k)
{
    return i + (patch->hi[0] - patch->lo[0]) * (j + (patch->hi[1] - patch->lo[1]) * k);
}

static int compare_ids(const void *left, const void *right)
{
    const uint64_t a = rp_id_of(((const entry *)left)->packed), b = rp_id_of(((const entry *)right)->packed);
    return (a > b) - (a < b);
}

/* A counting sort by bin. `places` are those of the patch's particles in the buffer. */
static void sort_patch(const rp_box *patch, const rp_particle_buffer *buffer, const int64_t *places,
                       int64_t count, entry *entries)
{
    const int64_t bins = rp_box_volume(*patch);
    RP_SCOPED int64_t *next = rp_allocate(bins + 1, sizeof *next);
    bool is_in_order = true; /* of the ids, as it is on one rank */
    for (int64_t i = 0; i < count; i++) {
        const rp_packed_particle *packed = rp_particle_at(buffer, places[i]);
        const int32_t *bin = packed->bin;
        is_in_order =
            is_in_order && (i == 0 || rp_id_of(rp_particle_at(buffer, places[i - 1])) < rp_id_of(packed));
        next[1 + number_in_patch(patch, bin[0], bin[1], bin[2])]++;
    }
    for (int64_t bin = 1; bin < bins; bin++)
        next[bin] += next[bin - 1];
    for (int64_t i = 0; i < count; i++) {
        const rp_packed_particle *packed = rp_particle_at(buffer, places[i]);
        const int64_t bin = number_in_patch(patch, packed->bin[0], packed->bin[1], packed->bin[2]);
        entries[next[bin]++] = (entry){bin, packed};
    }
    for (int64_t bin = 0, start = 0; !is_in_order && bin < bins; start = next[bin++])
        if (next[bin] - start > 1)
            qsort(entries + start, (size_t)(next[bin] - start), sizeof *entries, compare_ids);
}

/* Sorts a rank's particles by patch, bin and id, so that their order does not depend on who sent what. */
static void index_list(const rp_mesh *mesh, rp_local_list *list)
{
    list->entries = rp_allocate(list->buffer.count, sizeof *list->entries);
    RP_SCOPED int64_t *places = rp_allocate(list->buffer.count, sizeof *places);
    int64_t *next = list->patch_end = rp_allocate(mesh->patch_count + 1, sizeof *next);
    for (int64_t i = 0; i < list->buffer.count; i++)
        next[mesh->local_index[rp_particle_at(&list->buffer, i)->patch] + 1]++;
    for (int patch = 0; patch < mesh->patch_count; patch++)
        next[patch + 1] += next[patch];
    for (int64_t i = 0; i < list->buffer.count; i++)
        places[next[mesh->local_index[rp_particle_at(&list->buffer, i)->patch]]++] = i;
#pragma omp parallel for schedule(dynamic)
    for (int patch = 0; patch < mesh->patch_count; patch++) {
        const int64_t start = patch ? list->patch_end[patch - 1] : 0, count = list->patch_end[patch] - start;
        const rp_box box = rp_patch_box(&mesh->grid, mesh->patches[patch]);
        if (count > 0)
            sort_patch(&box, &list->buffer, places + start, count, list->entries + start);
    }
}

static void sort_out(rp_source *source, const rp_listed *particles, int64_t count, int64_t first_id,
                     rp_particle_buffer *departures)
{
    const rp_mesh *mesh = source->plasma->level.mesh;
    const int64_t kept_before = source->list.buffer.count;
    departures->count = 0;
    for (int64_t i = 0; i < count; i++) {
        rp_bin_position place;
        if (!locate(source->run_config, &particles[i], &place))
            continue;
        rp_packed_particle head;
        rp_place_particle(&head, &mesh->grid, place.bin);
        rp_particle_buffer *buffer =
            mesh->owner[head.patch] == mesh->rank ? &source->list.buffer : departures;
        rp_pack_new_particle(source, head, place.fraction, particles[i].u, particles[i].weight, first_id + i,
                             rp_buffer_extend(buffer, 1));
    }
    rp_set_own_attributes(source->plasma, &mesh->grid, 0.0, &source->list.buffer, kept_before);
    rp_set_own_attributes(source->plasma, &mesh->grid, 0.0, departures, 0);
}

void rp_distribute_list(rp_source *source, int64_t first_id)
{
    const rp_plasma *plasma = source->plasma;
    const rp_comm *comm = plasma->run->comm;
    const int64_t total = source->config->listed, batch = rp_min(BATCH, rp_divide_up(total, comm->size));
    rp_listed *particles = rp_allocate(batch, sizeof *particles);
    rp_particle_buffer departures = source->list.buffer =
        (rp_particle_buffer){.size = plasma->level.departures.size};
    bool failed = false;
    for (int64_t done = 0; done < total && !failed; done += batch * comm->size) {
        const int64_t first = done + comm->rank * batch, count = rp_max(0, rp_min(batch, total - first));
        make_particles(source, first, count, particles);
        sort_out(source, particles, count, first_id + first, &departures);
        rp_migration_start(plasma->level.migration, &departures);
        failed = plasma->run->error.status != RP_OK;
        rp_buffer_append(&source->list.buffer, rp_migration_finish(plasma->level.migration, &failed));
    }
    free(particles);
    free(departures.data);
    index_list(plasma->level.mesh, &source->list);
}

static const entry *first_from(const entry *low, const entry *high, int64_t bin)
{
    while (low < high) {
        const entry *middle = low + (high - low) / 2;
        if (middle->bin < bin)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void rp_take_listed(const rp_source *source, const rp_box *bins, rp_particle_buffer *buffer)
{
    const rp_mesh *mesh = source->plasma->level.mesh;
    const rp_local_list *list = &source->list;
    rp_packed_particle corner;
    rp_place_particle(&corner, &mesh->grid, bins->lo);
    if (mesh->owner[corner.patch] != mesh->rank) /* the box is empty */
        return;
    const int local = mesh->local_index[corner.patch];
    const entry *item = list->entries + (local ? list->patch_end[local - 1] : 0);
    const entry *end = list->entries + list->patch_end[local];
    const rp_box patch = rp_patch_box(&mesh->grid, corner.patch);
    const rp_box inside = rp_box_intersection(*bins, patch);
    rp_box row_starts = inside;
    row_starts.hi[0] = rp_min(inside.lo[0] + 1, inside.hi[0]);
    RP_EACH_POINT(start, row_starts) {
        const int64_t first =
            number_in_patch(&patch, start[0] - patch.lo[0], start[1] - patch.lo[1], start[2] - patch.lo[2]);
        for (item = first_from(item, end, first);
             item < end && item->bin < first + inside.hi[0] - inside.lo[0]; item++)
            memcpy(rp_buffer_extend(buffer, 1), item->packed, buffer->size);
    }
}

void rp_release_list(rp_local_list *list)
{
    free(list->buffer.data);
    free(list->entries);
    free(list->patch_end);
    *list = (rp_local_list){0};
}
