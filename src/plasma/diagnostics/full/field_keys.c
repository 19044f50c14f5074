/* field_keys.c: the keys that choose the fields of a dump. */
#include "parts.h"

#include <string.h>

enum { FIELDS, RAW, RAW_GUARDS, MOMENTS, MOMENT_SPECIES, FUNCTION, FILTER, AVERAGES };
static const rp_key keys[] = {
    [FIELDS] =
        {"<diag>.fields_to_plot", RP_KEY_NAMES, .default_value = "Ex Ey Ez Bx By Bz jx jy jz",
         .help =
             "Any of the default ones, `phi`, `F`, `G`, `rho`, `rho_<species>`, `T_<species>`, "
             "`divE`, `divB`, `part_per_cell`, `part_per_cell_<species>`, `part_per_grid`, `proc_num` and "
             "`eb_covered`; or `none`."},
    [RAW] = {"<diag>.plot_raw_fields", RP_KEY_SWITCH, .default_value = "0",
             .help = "Also write E, B and j where the Yee grid has them, as `E_raw`, `B_raw` and `j_raw`."},
    [RAW_GUARDS] = {"<diag>.plot_raw_fields_guards", RP_KEY_SWITCH, .default_value = "0",
                    .help = "The raw fields include the nodes on the high walls, and the absorbing layers."},
    [MOMENTS] = {"<diag>.particle_fields_to_plot", RP_KEY_NAMES,
                 .help = "Functions of the particles, written per cell as `<name>_<species>`."},
    [MOMENT_SPECIES] = {"<diag>.particle_fields_species", RP_KEY_NAMES,
                        .help = "The species for which they are written; by default all."},
    [FUNCTION] = {"<diag>.particle_fields.<name>(x,y,z,ux,uy,uz)", RP_KEY_FUNCTION,
                  .help = "Its value times the weight is summed over the particles in each cell."},
    [FILTER] = {"<diag>.particle_fields.<name>.filter(x,y,z,ux,uy,uz)", RP_KEY_FUNCTION,
                .help = "Only the particles for which this is not 0 count."},
    [AVERAGES] = {"<diag>.particle_fields.<name>.do_average", RP_KEY_SWITCH, .default_value = "1",
                  .help = "Divide the cell's sum by the sum of its particles' weights."},
};
const rp_key_table rp_plotted_field_keys = RP_OUTPUT_KEY_TABLE("The fields of a dump", keys);

enum { MOST_FIELDS = 1000, LONGEST_NAME = 64 };

typedef struct {
    const rp_config_reader *reader;
    const char *diag;
    rp_series *series;
    int64_t capacity;
} field_list;

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* As in WarpX, a name that starts like Ex, By or jz is a component: jz_ions is z of the record j_ions. */
static void set_record(rp_deck *deck, const char *name, rp_plotted_field *field)
{
    static const char *const axes[] = {"x", "y", "z"};
    field->record = name;
    if (strchr("EBj", name[0]) && name[1] >= 'x' && name[1] <= 'z') {
        field->record = rp_deck_keep(deck, rp_format("%c%s", name[0], name + 2));
        field->component = axes[name[1] - 'x'];
    }
}

/* Two fields may share a record only as different components of one vector. */
static bool clash(const rp_plotted_field *a, const rp_plotted_field *b)
{
    const bool are_alike = (a->quantity < RP_PLOT_RHO) == (b->quantity < RP_PLOT_RHO);
    return strcmp(a->record, b->record) == 0 &&
           (!are_alike || !a->component || !b->component || a->component[0] == b->component[0]);
}

/* Returns false if it refuses the key. */
static bool add_field(field_list *list, const rp_key *key, const char *name, rp_plotted_field field)
{
    rp_deck *deck = list->reader->deck;
    rp_series *series = list->series;
    set_record(deck, name, &field);
    if (series->field_count == MOST_FIELDS)
        return rp_deck_refuse(deck, key, list->diag, "a diagnostic may have at most %d fields", MOST_FIELDS);
    for (int i = 0; i < series->field_count; i++)
        if (clash(&series->fields[i], &field)) {
            rp_deck_refuse(deck, key, list->diag,
                           "two fields would be written as %.200s; rename the particle field", field.record);
            return false;
        }
    RP_APPEND(series->fields, series->field_count, list->capacity, field);
    return true;
}

static bool is_unsupported_field(const char *name)
{
    static const char *const names[] = {"Ax", "Ay", "Az", "Er", "Et", "Ep", "Br",
                                        "Bt", "Bp", "jr", "jt", "jp", "Te", "Pe"};
    static const char *const currents[] = {"jx_displacement", "jy_displacement", "jz_displacement"};
    return rp_index_of_name(name, RP_LENGTH(names), names) >= 0 ||
           rp_index_of_name(name, RP_LENGTH(currents), currents) >= 0 || starts_with(name, "Tx_") ||
           starts_with(name, "Ty_") || starts_with(name, "Tz_");
}

static void refuse_unknown_field(const field_list *list, const char *name)
{
    const char *names[RP_MOST_QUANTITIES + 1];
    int count = rp_list_quantities(names);
    names[count++] = "none";
    if (is_unsupported_field(name))
        rp_deck_refuse(list->reader->deck, &keys[FIELDS], list->diag,
                       "%.60s is a WarpX field that is not implemented", name);
    else if (strcmp(name, "none") != 0)
        rp_deck_refuse_word(list->reader->deck, &keys[FIELDS], list->diag, name, "a field", count, names);
}

/* Returns false if the name is refused, or is `none`. */
static bool find_field(const field_list *list, const char *name, bool is_back_transformed,
                       rp_plotted_field *field)
{
    const char *species = NULL;
    if (!rp_find_quantity(name, field, &species)) {
        refuse_unknown_field(list, name);
        return false;
    }
    field->species = species ? rp_find_output_species(list->reader, &keys[FIELDS], list->diag, species) : -1;
    if (species && field->species < 0)
        return false;
    const char *absence = is_back_transformed && field->quantity > RP_PLOT_RHO
                              ? "cannot be back-transformed; only E, B, j and rho can"
                              : rp_why_absent(list->reader->config, field);
    if (absence)
        rp_deck_refuse(list->reader->deck, &keys[FIELDS], list->diag, "%s %s", name, absence);
    return !absence;
}

static void read_named_fields(field_list *list, bool is_back_transformed)
{
    int count = 0;
    const char *const *names = rp_deck_names(list->reader->deck, &keys[FIELDS], list->diag, &count);
    const bool has_none = rp_index_of_name("none", count, names) >= 0;
    for (int i = 0; i < count; i++) {
        rp_plotted_field field = {0};
        if (find_field(list, names[i], is_back_transformed, &field) && !has_none &&
            rp_index_of_name(names[i], i, names) < 0)
            add_field(list, &keys[FIELDS], names[i], field);
    }
}

/* The guard cells are added only on those sides of the region that are the domain's own. */
static void read_raw_fields(field_list *list)
{
    rp_deck *deck = list->reader->deck;
    const rp_grid *grid = &list->reader->config->grid;
    if (!rp_deck_switch(deck, &keys[RAW], list->diag))
        return;
    rp_box cells = list->series->region.cells;
    const bool has_guards = rp_deck_switch(deck, &keys[RAW_GUARDS], list->diag);
    for (int axis = 0; axis < grid->dims && has_guards; axis++) {
        if (cells.lo[axis] == 0)
            cells.lo[axis] = rp_column_start(grid, axis, 0);
        if (cells.hi[axis] == grid->cells[axis])
            cells.hi[axis] = rp_column_start(grid, axis, grid->patches[axis]);
    }
    list->series->raw_region = (rp_region){cells, {1, 1, 1}};
    for (int quantity = 0; quantity < RP_PLOT_RHO; quantity++) {
        const rp_plotted_field field = {quantity, .species = -1, .is_raw = true};
        add_field(list, &keys[RAW], rp_deck_keep(deck, rp_format("%s_raw", rp_quantity_name(&field))), field);
    }
}

/* Reads one of particle_fields_to_plot, for species 0. */
static rp_plotted_field read_moment(rp_deck *deck, const char *diag, const char *name)
{
    RP_SCOPED char *prefix = rp_format("%s.particle_fields.%s", diag, name);
    rp_plotted_field field = {.quantity = rp_particle_field_quantity};
    field.function = rp_deck_function(deck, &keys[FUNCTION], prefix);
    field.averages = rp_deck_switch(deck, &keys[AVERAGES], prefix);
    if (rp_deck_has(deck, &keys[FILTER], prefix))
        field.filter = rp_deck_function(deck, &keys[FILTER], prefix);
    return field;
}

/* Returns for each species whether its particle fields are written. Release the result with free. */
static bool *read_moment_species(const rp_config_reader *reader, const char *diag)
{
    const rp_key *key = &keys[MOMENT_SPECIES];
    int count = reader->config->species_count;
    bool *chosen = rp_allocate(count, sizeof *chosen);
    const char *const *names = rp_deck_has(reader->deck, key, diag)
                                   ? rp_deck_names(reader->deck, key, diag, &count)
                                   : reader->species_names;
    for (int i = 0; i < count; i++) {
        const int species = rp_find_output_species(reader, key, diag, names[i]);
        if (species >= 0)
            chosen[species] = true;
    }
    return chosen;
}

static bool is_record_name(const char *name)
{
    const size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    return name[length] == '\0' && length > 0 && length <= LONGEST_NAME;
}

static void read_moments(field_list *list)
{
    const rp_config_reader *reader = list->reader;
    rp_deck *deck = reader->deck;
    const rp_key *key = &keys[MOMENTS];
    if (!rp_deck_has(deck, key, list->diag))
        return;
    int count = 0;
    const char *const *names = rp_deck_names(deck, key, list->diag, &count);
    RP_SCOPED bool *chosen = read_moment_species(reader, list->diag);
    bool is_valid = true;
    for (int i = 0; i < count; i++) {
        if (!is_record_name(names[i])) {
            rp_deck_refuse(deck, key, list->diag,
                           "'%.60s' cannot name a field: use at most %d letters, digits and _", names[i],
                           LONGEST_NAME);
        } else if (rp_index_of_name(names[i], i, names) < 0) {
            rp_plotted_field field = read_moment(deck, list->diag, names[i]);
            for (; field.species < reader->config->species_count && is_valid; field.species++)
                if (chosen[field.species])
                    is_valid = add_field(list, key,
                                         rp_deck_keep(deck, rp_format("%s_%s", names[i],
                                                                      reader->species_names[field.species])),
                                         field);
        }
    }
}

void rp_read_plotted_fields(const rp_config_reader *reader, rp_series *series, bool is_back_transformed)
{
    field_list list = {reader, series->diagnostic.output->name, series, 0};
    read_named_fields(&list, is_back_transformed);
    if (!is_back_transformed) {
        read_raw_fields(&list);
        read_moments(&list);
    }
    rp_deck_keep(reader->deck, series->fields);
}
