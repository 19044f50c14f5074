/* fields.c: the reduced diagnostics that sum the fields over the domain, or find their extrema. */
#include "reduced.h"

static void energy_columns(rp_reduced *self)
{
    rp_add_column(self, "total_lev0(J)");
    rp_add_column(self, "E_lev0(J)");
    rp_add_column(self, "B_lev0(J)");
}

/* A polarisation that nothing has excited needs no pass. The flags are first set by a step. */
static bool may_hold_field(const rp_plasma *plasma, int c)
{
    bool may = !plasma->has_stepped || rp_gather_fields(plasma) != plasma->level.fields;
    for (int patch = 0; patch < plasma->level.mesh->patch_count; patch++)
        may = may || rp_is_occupied(plasma->level.field_occupancy, patch, c);
    return may;
}

static void energy_row(rp_reduced *self, double *values)
{
    const rp_plasma *plasma = self->plasma;
    const int64_t patches = plasma->level.mesh->patch_count;
    RP_SCOPED double *squares = rp_allocate(patches, sizeof *squares);
    double *energies = rp_allocate(2 * patches, sizeof *energies); /* [patch][E, B] */
    for (int c = 0; c < 6; c++) {
        if (!may_hold_field(plasma, c))
            continue;
        const double unit = plasma->units.field[c];
        const double scale =
            0.5 * (c < 3 ? RP_EPSILON0 : 1.0 / RP_MU0) * unit * unit * plasma->units.cell_volume;
        plasma->kernels->sum_squares(plasma->level.pic, rp_shown_component(plasma, c), squares);
        for (int64_t patch = 0; patch < patches; patch++)
            energies[2 * patch + c / 3] += scale * squares[patch];
    }
    rp_combine_patches(plasma, (rp_terms){.count = 2}, energies, values + 1);
    values[0] = values[1] + values[2];
}

const rp_reduced_type rp_field_energy_type = {.columns = energy_columns, .row = energy_row};

static void momentum_columns(rp_reduced *self)
{
    for (int c = 0; c < 3; c++)
        rp_add_column(self, "momentum_%c_lev0(kg*m/s)", "xyz"[c]);
}

static void momentum_row(rp_reduced *self, double *values)
{
    const rp_cell_reduction reduction = rp_reduction_of_fields(self->plasma, RP_CELLS_CROSS);
    rp_reduce_cells(self->plasma, &reduction, values);
    for (int c = 0; c < 3; c++)
        values[c] *= RP_EPSILON0 * self->plasma->units.cell_volume;
}

const rp_reduced_type rp_field_momentum_type = {
    .columns = momentum_columns, .row = momentum_row, .note = rp_note_present_fields};

static void maximum_columns(rp_reduced *self)
{
    static const char *const names[] = {"Ex", "Ey", "Ez", "|E|", "Bx", "By", "Bz", "|B|"};
    for (int column = 0; column < RP_LENGTH(names); column++)
        rp_add_column(self, "max_%s_lev0(%s)", names[column], column < 4 ? "V/m" : "T");
}

static void maximum_row(rp_reduced *self, double *values)
{
    const rp_cell_reduction reduction = rp_reduction_of_fields(self->plasma, RP_CELLS_PEAKS);
    rp_reduce_cells(self->plasma, &reduction, values);
    values[3] = sqrt(values[3]);
    values[7] = sqrt(values[7]);
}

const rp_reduced_type rp_field_maximum_type = {
    .columns = maximum_columns, .row = maximum_row, .note = rp_note_present_fields};

typedef struct {
    rp_expression function;
    const char *label;
    enum { MAXIMUM, MINIMUM, INTEGRAL } reduction; /* in the order of the key's choices */
} reduction_settings;

static void configure_reduction(rp_reduced *self, rp_config_reader *reader)
{
    reduction_settings *settings = self->settings;
    settings->function = rp_deck_function(reader->deck, rp_reduced_function_key, self->name);
    settings->label = rp_function_label(reader->deck, rp_reduced_function_key, self->name);
    settings->reduction = rp_deck_choice(reader->deck, rp_reduction_type_key, self->name);
}

static void note_reduction(const rp_reduced *self, rp_deck *deck)
{
    const reduction_settings *settings = self->settings;
    const bool reads_z = rp_reads_arguments(settings->function, 2, 3);
    rp_note_difference(deck, self->config->grid.dims == 1 && reads_z, "%s has each cell's own z", self->name);
    rp_note_present_fields(self, deck);
}

static void reduction_columns(rp_reduced *self)
{
    static const char *const names[] = {[MAXIMUM] = "Maximum", [MINIMUM] = "Minimum", [INTEGRAL] = "Sum"};
    const reduction_settings *settings = self->settings;
    rp_add_column(self, "%s of %s (SI units)", names[settings->reduction], settings->label);
}

static void reduction_row(rp_reduced *self, double *values)
{
    const reduction_settings *settings = self->settings;
    if (settings->reduction == INTEGRAL) {
        values[0] = rp_integrate_over_cells(self->plasma, settings->function);
        return;
    }
    const rp_cell_reduction range = rp_reduction_of_formula(self->plasma, RP_CELLS_RANGE, settings->function);
    double maxima[RP_MAX_TERMS];
    rp_reduce_cells(self->plasma, &range, maxima);
    values[0] = settings->reduction == MAXIMUM ? maxima[0] : -maxima[1];
}

const rp_reduced_type rp_field_reduction_type = {.settings_size = sizeof(reduction_settings),
                                                 .configure = configure_reduction,
                                                 .columns = reduction_columns,
                                                 .row = reduction_row,
                                                 .note = note_reduction};

static void rho_columns(rp_reduced *self)
{
    rp_add_column(self, "max_rho_lev0(C/m^3)");
    rp_add_column(self, "min_rho_lev0(C/m^3)");
    for (int species = 0; species < self->config->species_count; species++)
        if (self->config->species[species].charge != 0.0)
            rp_add_column(self, "max_%s_|rho|_lev0(C/m^3)", self->config->species[species].name);
}

/* Finds the maxima of rho and of -rho, for one species or with -1 for all. */
static void find_rho_maxima(const rp_plasma *plasma, int only_species, rp_work_space *space, double *maxima)
{
    rp_charge_density(plasma, only_species, space);
    const rp_cell_reduction range = {RP_CELLS_RANGE, rp_whole_domain(&plasma->level.mesh->grid).cells,
                                     .components = {{space->result, 0}}, .units = {1.0}};
    rp_reduce_cells(plasma, &range, maxima);
}

static void rho_row(rp_reduced *self, double *values)
{
    rp_work_space space = rp_work_space_create(self->plasma);
    double maxima[RP_MAX_TERMS];
    find_rho_maxima(self->plasma, -1, &space, maxima);
    *values++ = maxima[0];
    *values++ = -maxima[1];
    for (int species = 0; species < self->config->species_count; species++)
        if (self->config->species[species].charge != 0.0) {
            find_rho_maxima(self->plasma, species, &space, maxima);
            *values++ = fmax(maxima[0], maxima[1]);
        }
    rp_work_space_destroy(self->plasma, &space);
}

static rp_memory_need rho_memory(const rp_reduced *self, const rp_memory_inputs *run, rp_memory_tally *tally)
{
    (void)self, (void)tally;
    return rp_add_needs(rp_on_device(RP_WORK_SPACE_ARRAYS * run->component),
                        rp_exchange_need(run, rp_estimated_deposit_halo(run, 1)));
}

const rp_reduced_type rp_rho_maximum_type = {.columns = rho_columns, .row = rho_row, .memory = rho_memory};
