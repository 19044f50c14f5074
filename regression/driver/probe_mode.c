/* probe_mode.c: stands in for the plasma mode and the CUDA back end. It has no physics. It writes values that
 * tell where they belong, from any division of the patches, and fails on the rank and step that it is told.
 *
 * Cell (i, j, k) holds i + 1e3 j + 1e6 k. Particle n has the id 2^40 + n, and n + column / 8 in each column.
 */
#include "rapidity/mode.h"
#include "rapidity/openpmd.h"
#include "rapidity/table.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

enum { NX, NY, NZ, PATCH, WALLS, RUN, PARTICLES, FIELDS, PERIOD, COLUMNS, FAULT, RANK, STEP, FOLDER, TABLE };
typedef enum { NO_FAULT, REFUSE, FAIL, DIE, STARVE, CRASH, EXIT } fault;

static const rp_key keys[] = {
    [NX] = {"nx", RP_KEY_INTEGER, .default_value = "20", .help = "Cells along axis 0."},
    [NY] = {"ny", RP_KEY_INTEGER, .default_value = "0", .help = "Cells along axis 1; 0 for no such axis."},
    [NZ] = {"nz", RP_KEY_INTEGER, .default_value = "0", .help = "Cells along axis 2; 0 for no such axis."},
    [PATCH] = {"patch", RP_KEY_INTEGER, .default_value = "8", .help = "Cells per side of a patch."},
    [WALLS] = {"walls", RP_KEY_SWITCH, .default_value = "0", .help = "No axis is periodic."},
    [RUN] = {"run", RP_KEY_INTEGER, .default_value = "1", .help = "Patches that go to a rank in a row."},
    [PARTICLES] = {"particles", RP_KEY_INTEGER, .default_value = "10", .help = "All but rank 0 share them."},
    [FIELDS] = {"fields", RP_KEY_SWITCH, .default_value = "1", .help = "Write fields."},
    [PERIOD] = {"period", RP_KEY_INTEGER, .default_value = "2", .help = "Steps between dumps."},
    [COLUMNS] = {"columns", RP_KEY_INTEGER, .default_value = "127",
                 .help = "A bit for each; -1 for no species."},
    [FAULT] = {"fault", RP_KEY_CHOICE, .default_value = "none", .help = "What goes wrong.",
               .choices = "none refuse fail die starve crash exit"},
    [RANK] = {"rank", RP_KEY_INTEGER, .default_value = "0",
              .help = "Where it goes wrong; -1 for everywhere."},
    [STEP] = {"step", RP_KEY_INTEGER, .default_value = "-1",
              .help = "When it goes wrong; -1 while building."},
    [FOLDER] = {"folder", RP_KEY_TEXT, .default_value = "diags/diag", .help = "Of the dumps."},
    [TABLE] = {"table", RP_KEY_TEXT, .default_value = "diags/reducedfiles/table.txt", .help = "Its path."},
    {"max_step", RP_KEY_INTEGER, .default_value = "3", .help = "The last step."},
};

static const rp_key_table key_table = {.title = "Probe", .keys = keys, .count = RP_LENGTH(keys)};

static const rp_key_table *table_at(int index)
{
    return index == 0 ? &key_table : NULL;
}
static const struct rp_slice every_step = {0, INT64_MAX, 1};
static const double dt = 0.25;

typedef struct {
    int64_t value[FOLDER]; /* of the keys before that one */
    struct rp_slice dump_steps;
    rp_output outputs[2];
} config;

typedef struct {
    const config *config;
    rp_run *run;
    rp_mesh *mesh;
    double *field;
    rp_state state;
} probe;

static void *configure(rp_deck *deck, rp_plan *plan)
{
    config *made = rp_allocate(1, sizeof *made);
    for (int key = 0; key < FOLDER; key++)
        made->value[key] = keys[key].type == RP_KEY_CHOICE   ? rp_deck_choice(deck, &keys[key], NULL)
                           : keys[key].type == RP_KEY_SWITCH ? rp_deck_switch(deck, &keys[key], NULL)
                                                             : rp_deck_integer(deck, &keys[key], NULL);
    made->dump_steps = (struct rp_slice){0, INT64_MAX, made->value[PERIOD]};
    made->outputs[0] = (rp_output){
        "diag", rp_deck_text(deck, &keys[FOLDER], NULL), false, {1, &made->dump_steps}, .at_end = true};
    made->outputs[1] =
        (rp_output){"table", rp_deck_text(deck, &keys[TABLE], NULL), true, {1, &every_step}, .at_end = false};
    *plan = (rp_plan){.dt = dt,
                      rp_deck_integer(deck, &keys[TABLE + 1], NULL),
                      INFINITY,
                      .output_count = 2,
                      .outputs = made->outputs,
                      .summary = "probe"};
    return made;
}

static rp_status commit_fault(const probe *self, int64_t step)
{
    const int64_t *value = self->config->value;
    rp_run *run = self->run;
    if (value[STEP] == step && (value[RANK] < 0 || value[RANK] == run->comm->rank)) {
        if (value[FAULT] == REFUSE || value[FAULT] == FAIL)
            rp_fail(&run->error, value[FAULT] == FAIL ? RP_FAILED : RP_BAD_INPUT, "planted fault near %s",
                    self->config->outputs[0].path);
        if (value[FAULT] == DIE)
            rp_die("planted death");
        if (value[FAULT] == CRASH)
            raise(SIGSEGV);
        if (value[FAULT] == EXIT)
            exit(0);
        if (value[FAULT] == STARVE)
            free(rp_allocate(INT64_MAX / 2, 1));
    }
    return rp_comm_agree(run->comm, &run->error);
}

static rp_mesh *create_mesh(const int64_t *value, const rp_comm *comm)
{
    rp_grid grid = {.dims = 1 + (value[NY] > 0) + (value[NZ] > 0)};
    for (int axis = 0; axis < 3; axis++) {
        const bool real = axis < grid.dims;
        grid.periodic[axis] = !real || !value[WALLS];
        grid.cells[axis] = real ? value[NX + axis] : 1;
        grid.lo[axis] = real ? -1.0 - axis : 0.0;
        grid.spacing[axis] = real ? 0.5 * (axis + 1) : 1.0;
        grid.hi[axis] = grid.lo[axis] + (double)grid.cells[axis] * grid.spacing[axis];
    }
    rp_grid_cut(&grid, (const int64_t[3]){value[PATCH], value[PATCH], value[PATCH]});
    int *owner = rp_allocate(rp_patch_count(&grid), sizeof *owner);
    for (int64_t patch = 0; patch < rp_patch_count(&grid); patch++)
        owner[patch] = (int)(patch / value[RUN] % comm->size);
    return rp_mesh_create(&grid, 1, owner, comm->rank);
}

static double *create_field(const rp_mesh *mesh)
{
    double *field = rp_allocate(mesh->layout.component_stride, sizeof *field);
    for (int patch = 0; patch < mesh->patch_count; patch++) {
        const rp_box box = rp_patch_box(&mesh->grid, mesh->patches[patch]);
        for (int k = 0; k < box.hi[2] - box.lo[2]; k++)
            for (int j = 0; j < box.hi[1] - box.lo[1]; j++)
                for (int i = 0; i < box.hi[0] - box.lo[0]; i++)
                    field[rp_field_index(&mesh->layout, patch, i, j, k)] =
                        (double)(box.lo[0] + i + 1000 * (box.lo[1] + j + 1000 * (box.lo[2] + k)));
    }
    return field;
}

static rp_status create(const void *settings, rp_run *run, void **simulation)
{
    probe *self = *simulation = rp_allocate(1, sizeof *self);
    *self = (probe){.config = settings, .run = run};
    self->mesh = create_mesh(self->config->value, run->comm);
    self->field = create_field(self->mesh);
    return commit_fault(self, -1);
}

static void destroy(void *simulation)
{
    probe *self = simulation;
    if (!self)
        return;
    rp_mesh_destroy(self->mesh);
    free(self->field);
    free(self);
}

static rp_census census(void *simulation)
{
    const probe *self = simulation;
    const rp_grid *grid = &self->mesh->grid;
    return (rp_census){.cells = grid->cells[0] * grid->cells[1] * grid->cells[2],
                       .patches = rp_patch_count(grid),
                       .particles = self->config->value[PARTICLES]};
}

static rp_status step(void *simulation)
{
    const probe *self = simulation;
    rp_run_stage(self->run, "probing");
    return commit_fault(self, self->run->step);
}

/* Rank 0 is empty unless it is alone. */
static int64_t first_particle(int64_t total, int rank, int ranks)
{
    return ranks == 1 ? rank * total : rp_max(rank - 1, 0) * total / (ranks - 1);
}

static void write_batch(rp_dump *dump, const rp_species_spec *spec, int64_t first, int64_t count)
{
    uint64_t *ids = rp_allocate(count, sizeof *ids);
    double *columns[RP_COLUMN_COUNT];
    rp_particle_batch batch = {.first = first, .count = count, .ids = ids};
    for (int64_t n = 0; n < count; n++)
        ids[n] = (UINT64_C(1) << 40) + (uint64_t)(first + n);
    for (int column = 0; column < RP_COLUMN_COUNT; column++) {
        batch.columns[column] = columns[column] =
            rp_allocate(spec->wanted[column] ? count : 0, sizeof(double));
        for (int64_t n = 0; n < count && spec->wanted[column]; n++)
            columns[column][n] = (double)(first + n) + column / 8.0;
    }
    rp_dump_particles(dump, &batch);
    for (int column = 0; column < RP_COLUMN_COUNT; column++)
        free(columns[column]);
    free(ids);
}

static void write_species(const probe *self, rp_dump *dump, const char *name, int64_t total)
{
    const rp_comm *comm = self->run->comm;
    const rp_particle_patch patches[2] = {{0, total / 2, {1, 2, 3}, {4, 5, 6}},
                                          {total / 2, total - total / 2, {7, 8, 9}, {10, 11, 12}}};
    rp_species_spec spec = {name,
                            -2.0,
                            3.0,
                            2,
                            "Esirkepov",
                            "Boris",
                            "energyConserving",
                            .total = total,
                            .patch_count = 2,
                            .patches = patches};
    for (int column = 0; column < RP_COLUMN_COUNT; column++)
        spec.wanted[column] = self->config->value[COLUMNS] >> column & 1;
    rp_dump_species(dump, &spec);
    const int64_t first = first_particle(total, comm->rank, comm->size);
    const int64_t count = first_particle(total, comm->rank + 1, comm->size) - first;
    write_batch(dump, &spec, first, rp_min(count, 1));
    write_batch(dump, &spec, first + 1, rp_max(count - 1, 0));
}

static rp_status write_dump(const probe *self)
{
    const int64_t *value = self->config->value;
    rp_run *run = self->run;
    const rp_dump_spec spec = {
        .folder = self->config->outputs[0].path,
        .min_digits = 6,
        .author = "A. N. Author",
        .step = run->step,
        .time = run->time,
        .dt = dt,
        .field_solver = {"Yee", NULL},
        .current_smoothing = {"none", NULL},
        .field_boundary = {{"open", "reflecting"}, {"periodic", "periodic"}, {"reflecting", "open"}},
        .particle_boundary = {
            {"absorbing", "reflecting"}, {"periodic", "periodic"}, {"reflecting", "absorbing"}}};
    rp_dump *dump = rp_dump_open(run->comm, self->mesh, &spec);
    const rp_field_spec fields[] = {{"j", "x", {-2, 0, 0, 1}, -0.5 * dt, {"none", NULL}, NULL, 0},
                                    {"rho", NULL, {-3, 0, 1, 1}, 0.0, {"Binomial", "period=1"}, NULL, 0},
                                    {"j", "z", {-2, 0, 0, 1}, -0.5 * dt, {"none", NULL}, NULL, 0}};
    for (int field = 0; field < RP_LENGTH(fields) && value[FIELDS]; field++)
        rp_dump_field(dump, &fields[field], self->field);
    if (value[COLUMNS] >= 0) {
        write_species(self, dump, "some", value[PARTICLES]);
        write_species(self, dump, "none", 0);
    }
    return rp_dump_close(dump, &run->error);
}

static rp_status write_output(void *simulation, int output)
{
    const probe *self = simulation;
    rp_run *run = self->run;
    if (output == 0)
        return write_dump(self);
    const rp_table table = {.path = self->config->outputs[1].path,
                            .separator = " ",
                            .precision = 14,
                            .column_count = 1,
                            .columns = (const char *const[]){"third(s)"}};
    const double third = run->time / 3.0;
    return rp_table_append(run->comm, &table, run->step, run->time, 1, &third, &run->error);
}

static rp_status check_finite(void *simulation)
{
    (void)simulation;
    return RP_OK;
}

/* Nothing changes from step to step, so there is nothing to list. Any numbers will do for the work. */
static const rp_state *list_state(void *simulation)
{
    probe *self = simulation;
    self->state = (rp_state){.mesh = self->mesh, .work = self->field};
    return &self->state;
}

/* An automatic checkpoint asks how much output is still to come. The probe leaves that at nothing. */
static rp_status foretell(const void *unused, rp_forecast *forecast, rp_error *error)
{
    (void)unused;
    (void)forecast;
    return error->status;
}

const rp_mode rp_plasma_mode = {.name = "plasma",
                                .key_table = table_at,
                                .configure = configure,
                                .free_config = free,
                                .forecast = foretell,
                                .create = create,
                                .destroy = destroy,
                                .census = census,
                                .step = step,
                                .write = write_output,
                                .state = list_state,
                                .check_finite = check_finite};

/* pretend_mpi.c reports this variable when MPI starts. */
void rp_cuda_select(int local_rank)
{
    char *number = rp_format("%d", local_rank);
    setenv("PROBE_SELECTED", number, 1);
    free(number);
}

/* The first PROBE_GPUS ranks have one. */
rp_device *rp_cuda_open(int local_rank, rp_gpu_tuning tuning, rp_error *reason)
{
    (void)tuning;
    const char *count = getenv("PROBE_GPUS");
    if (!count || local_rank >= strtol(count, NULL, 10)) {
        rp_fail(reason, RP_FAILED, "the probe has none");
        return NULL;
    }
    rp_device *device = rp_cpu_open();
    device->is_host = false;
    snprintf(device->description, sizeof device->description, "pretend GPU %d", local_rank);
    device->uuid[0] = (uint8_t)local_rank;
    return device;
}
