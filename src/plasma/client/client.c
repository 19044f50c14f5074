/* client.c: the module that calls the library's callbacks within a step, and that shows the level's fields
 * and particles to the library's caller. */
#include "client.h"

#include "plasma/health/health.h"
#include "plasma/injection/injection.h"

#include <stdlib.h>

extern const rp_plasma_module rp_client_module;

/* The columns of a species. Its own attributes follow them. */
enum { POSITION = 0, MOMENTUM = 3, WEIGHT = 6, OWN = 7 };
static const char *const column_names[OWN] = {"x", "y", "z", "ux", "uy", "uz", "w"};

typedef struct {
    char name[32];
    const rp_field *field;
    int component;
} named_component;

typedef struct {
    named_component *components;
    int component_count;
    bool is_pushing, is_solving; /* a callback within the step is running */
} client_state;

static client_state *state_of(const rp_plasma *plasma)
{
    return rp_module_state(plasma, &rp_client_module);
}

/* Lists the components of every registered field that has units. */
static void create(rp_plasma *plasma)
{
    client_state *self = state_of(plasma);
    const rp_pic_level *level = &plasma->level;
    for (const rp_field *field = level->registry; field < level->registry + level->field_count; field++) {
        const char *names = field->spec.columns;
        for (int c = 0; field->spec.units[0] != 0.0 && c < field->spec.components; c++) {
            const int length = (int)strcspn(names, " ");
            self->components =
                rp_reallocate(self->components, self->component_count + 1, sizeof(named_component));
            named_component *added = &self->components[self->component_count++];
            *added = (named_component){.field = field, .component = c};
            snprintf(added->name, sizeof added->name, "%.*s", length, names);
            names += length + (names[length] == ' ');
        }
    }
}

static void destroy(rp_plasma *plasma)
{
    free(state_of(plasma)->components);
}

static void before_push(rp_plasma *plasma)
{
    state_of(plasma)->is_pushing = true;
    plasma->run->call_client(plasma->run->client, RP_POINT_BEFORE_PUSH);
    state_of(plasma)->is_pushing = false;
}

static void before_solve(rp_plasma *plasma)
{
    state_of(plasma)->is_solving = true;
    plasma->run->call_client(plasma->run->client, RP_POINT_BEFORE_SOLVE);
    state_of(plasma)->is_solving = false;
}

const rp_plasma_module rp_client_module = {.state_size = sizeof(client_state),
                                           .create = create,
                                           .destroy = destroy,
                                           .before_push = before_push,
                                           .before_solve = before_solve};

/* A window moves the grid before the solve, and the fields after it. The current is never moved. */
static int64_t cells_behind_grid(const rp_plasma *plasma, const rp_field *field)
{
    if (state_of(plasma)->is_solving)
        return plasma->shift;
    return field->values == &plasma->level.current ? plasma->last_shift : 0;
}

static rp_exposed_field expose_field(void *simulation, int index)
{
    const rp_plasma *plasma = simulation;
    if (index >= state_of(plasma)->component_count)
        return (rp_exposed_field){0};
    const named_component *named = &state_of(plasma)->components[index];
    const rp_field *field = named->field;
    const rp_grid *grid = &plasma->level.mesh->grid;
    const int c = named->component, axis = plasma->config->motion.axis;
    rp_exposed_field exposed = {
        .name = named->name,
        .mesh = field->mesh,
        .values = *field->values + c * field->mesh->layout.component_stride,
        .origin = {grid->lo[0], grid->lo[1], grid->lo[2]},
        .staggering = field->spec.is_staggered ? rp_yee_symmetry(grid, c).staggered : 0,
        .unit = field->spec.units[c],
        .background = field->values == &plasma->level.fields && c < 6 ? plasma->config->background[c] : 0.0,
        .is_writable = field->spec.is_saved && field->spec.moves_with_grid};
    exposed.origin[axis] -= (double)cells_behind_grid(plasma, field) * grid->spacing[axis];
    return exposed;
}

static void fields_changed(void *simulation)
{
    rp_plasma *plasma = simulation;
    rp_exchange_run(plasma->level.field_exchange, plasma->level.fields, plasma->level.fields);
    rp_find_occupied_fields(plasma);
    rp_update_gather_fields(plasma);
    rp_restart_balance(plasma);
}

static const char *species_name(void *simulation, int index)
{
    const rp_plasma_config *config = ((const rp_plasma *)simulation)->config;
    return index < config->species_count ? config->species[index].name : NULL;
}

static void name_attributes(void *simulation, int species, rp_exposed_particles *particles)
{
    const rp_species_config *config = &((const rp_plasma *)simulation)->config->species[species];
    particles->attribute_count = OWN + config->attribute_count;
    for (int i = 0; i < particles->attribute_count; i++)
        particles->names[i] = i < OWN ? column_names[i] : config->attributes[i - OWN].name;
}

static void unpack(const rp_plasma *plasma, const rp_packed_particle *particle, int64_t row,
                   rp_exposed_particles *particles)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    const double *attributes = rp_attributes_of(particle);
    double position[3];
    rp_packed_position(grid, plasma->config->order, particle, position);
    for (int c = 0; c < 3; c++) {
        particles->columns[POSITION + c][row] = position[c];
        particles->columns[MOMENTUM + c][row] = RP_LIGHT_SPEED * attributes[RP_MOMENTUM + c];
    }
    particles->columns[WEIGHT][row] = attributes[RP_WEIGHT];
    for (int i = OWN; i < particles->attribute_count; i++)
        particles->columns[i][row] = attributes[RP_FRACTION + grid->dims + i - OWN];
    particles->ids[row] = rp_id_of(particle);
}

static void read_particles(void *simulation, int species, rp_exposed_particles *particles)
{
    const rp_plasma *plasma = simulation;
    /* The first step takes the momenta back by half a step, just before its push. */
    const bool lags = plasma->run->step > 0 || state_of(plasma)->is_pushing;
    const rp_kick kick = {rp_gather_fields(plasma), plasma->run->time, lags ? 0.5 : 0.0, RP_WHOLE_PUSH};
    rp_particle_buffer packed = {.size = rp_packed_size(plasma->model.attribute_count)};
    plasma->kernels->copy_out(plasma->level.pic, species, &kick, NULL, 0, plasma->level.mesh->patch_count,
                              &packed);
    particles->count = packed.count;
    particles->ids = rp_allocate_aligned(packed.count, sizeof(uint64_t));
    for (int i = 0; i < particles->attribute_count; i++)
        particles->columns[i] = rp_allocate_aligned(packed.count, sizeof(double));
    for (int64_t row = 0; row < packed.count; row++)
        unpack(plasma, rp_particle_at(&packed, row), row, particles);
    free(packed.data);
}

/* Sets all of a particle but its id. Returns what is wrong with it, or NULL. */
static const char *pack(const rp_plasma *plasma, const double *const *columns, int64_t row,
                        rp_packed_particle *particle)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    const rp_species_config *species = &plasma->config->species[particle->species];
    double *attributes = rp_attributes_of(particle), position[3];
    for (int c = 0; c < 3; c++) {
        position[c] = columns[POSITION + c] ? columns[POSITION + c][row] : 0.0;
        attributes[RP_MOMENTUM + c] =
            columns[MOMENTUM + c] ? columns[MOMENTUM + c][row] / RP_LIGHT_SPEED : 0.0;
    }
    attributes[RP_WEIGHT] = columns[WEIGHT][row];
    if (attributes[RP_WEIGHT] < 0.0)
        return "has a negative weight";
    rp_bin_position place;
    if (!rp_locate_position(grid, plasma->config->order, position, &place))
        return "lies outside the domain";
    rp_place_particle(particle, grid, place.bin);
    memcpy(&attributes[RP_FRACTION], place.fraction, (size_t)grid->dims * sizeof(double));
    rp_set_own_attributes(plasma, grid, plasma->run->time,
                          &(rp_particle_buffer){.data = (char *)particle, .count = 1}, 0);
    for (int i = 0; i < species->attribute_count; i++) {
        double *value = &attributes[RP_FRACTION + grid->dims + i];
        *value = columns[OWN + i] ? columns[OWN + i][row] : *value;
        if (species->attributes[i].is_integer && *value != floor(*value))
            return "has an integer attribute that is no whole number";
    }
    const double state = species->charge_state_attribute ? attributes[species->charge_state_attribute] : 0.0;
    return state < 0.0 || state > species->max_charge_state ? "has a charge state that its element cannot"
                                                            : NULL;
}

static void pack_all(const rp_plasma *plasma, int species, int64_t count, const double *const *columns,
                     rp_particle_buffer *packed, rp_error *refusal)
{
    const int dims = plasma->config->grid.dims;
    for (int axis = 0; count > 0 && axis <= dims; axis++) {
        const int needed = axis < dims ? POSITION + rp_component_along(dims, axis) : WEIGHT;
        if (!columns[needed])
            rp_fail(refusal, RP_BAD_INPUT, "the particles need the column %s.", column_names[needed]);
    }
    for (int64_t row = 0; row < count && refusal->status == RP_OK; row++) {
        rp_packed_particle *particle = rp_buffer_extend(packed, 1);
        particle->species = species;
        const char *fault = pack(plasma, columns, row, particle);
        if (fault)
            rp_fail(refusal, RP_BAD_INPUT, "particle %lld of rank %d %s.", (long long)row,
                    plasma->run->comm->rank, fault);
    }
}

/* The ids continue those of the sources, in the order of the ranks. */
static void give_ids(rp_plasma *plasma, const rp_particle_buffer *packed)
{
    int64_t before = packed->count, total = packed->count;
    rp_comm_sum_before(plasma->run->comm, &before, 1);
    rp_comm_sum_integers(plasma->run->comm, &total, 1);
    for (int64_t row = 0; row < packed->count; row++)
        rp_set_id(rp_particle_at(packed, row), (uint64_t)(plasma->loader->next_id + before + row));
    plasma->loader->next_id += total;
}

/* An electrostatic field must be that of the particles between any two steps, since a restart or a load
 * balance solves for it anew. */
static rp_status add_particles(void *simulation, int species, int64_t count, const double *const *columns,
                               rp_error *refusal)
{
    rp_plasma *plasma = simulation;
    rp_pic_level *level = &plasma->level;
    rp_run *run = plasma->run;
    rp_particle_buffer packed = {.size = rp_packed_size(plasma->model.attribute_count)};
    pack_all(plasma, species, count, columns, &packed, refusal);
    if (rp_comm_agree(run->comm, &run->error) == RP_OK && rp_comm_agree(run->comm, refusal) == RP_OK) {
        give_ids(plasma, &packed);
        plasma->injected += packed.count;
        rp_tally_new_particles(plasma, RP_ENERGY_INJECTION, &packed);
        rp_migration_start(level->migration, &packed);
        plasma->kernels->insert(level->pic, rp_migration_finish(level->migration, &(bool){false}));
        const bool solves = plasma->config->solver->is_electrostatic;
        if (solves ? rp_set_initial_fields(plasma) == RP_OK : run->step == 0)
            rp_restart_balance(plasma);
    }
    free(packed.data);
    return run->error.status;
}

const rp_mode_access rp_plasma_access = {.field = expose_field,
                                         .fields_changed = fields_changed,
                                         .species_name = species_name,
                                         .name_attributes = name_attributes,
                                         .read_particles = read_particles,
                                         .add_particles = add_particles};
