/* field_keys.c: the mesh records of a Full diagnostic. */
#include "plasma/configure.h"

#include <stdlib.h>
#include <string.h>

enum { FIELDS, RAW, RAW_GUARDS, MOMENTS, MOMENT_SPECIES, FUNCTION, FILTER, AVERAGES };
static const rp_key keys[] = {
    [FIELDS] = {"<diag>.fields_to_plot", RP_KEY_NAMES, .default_value = "Ex Ey Ez Bx By Bz jx jy jz",
                .help = "Any of the default ones, `phi`, `F`, `G`, `rho`, `rho_<species>`, `T_<species>`, "
                        "`divE`, `divB`, "
                        "`part_per_cell`, `part_per_cell_<species>`, `part_per_grid`, `proc_num` and "
                        "`eb_covered`; or `none`."},
    [RAW] = {"<diag>.plot_raw_fields", RP_KEY_SWITCH, .default_value = "0",
             .help = "Also write E, B and j where the Yee grid has them, as `E_raw`, `B_raw` and `j_raw`."},
    [RAW_GUARDS] = {"<diag>.plot_raw_fields_guards", RP_KEY_SWITCH, .default_value = "0",
                    .help = "Let those include the nodes on the high walls, and absorbing layers."},
    [MOMENTS] = {"<diag>.particle_fields_to_plot", RP_KEY_NAMES,
                 .help = "Functions of the particles, written per cell as `<name>_<species>`."},
    [MOMENT_SPECIES] = {"<diag>.particle_fields_species", RP_KEY_NAMES,
                        .help = "The species for which they are written; by default all."},
    [FUNCTION] = {"<diag>.particle_fields.<name>(x,y,z,ux,uy,uz)", RP_KEY_FUNCTION,
                  .help = "Its value times the weight is summed over the particles in each cell."},
    [FILTER] = {"<diag>.particle_fields.<name>.filter(x,y,z,ux,uy,uz)", RP_KEY_FUNCTION,
                .help = "Only the particles for which this is not 0 count."},
    [AVERAGES] = {"<diag>.particle_fields.<name>.do_average", RP_KEY_SWITCH, .default_value = "1",
                  .help = "Divide by the sum of their weights."},
};
const rp_key_table rp_plotted_field_keys = RP_OUTPUT_KEY_TABLE("The fields of a dump", keys);

/* Three components of each vector, then the scalars. */
static const char *const field_names[] = {"Ex",
                                          "Ey",
                                          "Ez",
                                          "Bx",
                                          "By",
                                          "Bz",
                                          "jx",
                                          "jy",
                                          "jz",
                                          "rho",
                                          "divE",
                                          "divB",
                                          "part_per_cell",
                                          "part_per_grid",
                                          "proc_num",
                                          "eb_covered",
                                          "phi",
                                          "F",
                                          "G",
                                          "none"};
static const rp_plot_kind vectors[] = {RP_PLOT_E, RP_PLOT_B, RP_PLOT_CURRENT};
static const rp_plot_kind scalars[] = {
    RP_PLOT_CHARGE,      RP_PLOT_DIV_E, RP_PLOT_DIV_B,   RP_PLOT_PARTICLE_COUNT,
    RP_PLOT_PATCH_COUNT, RP_PLOT_RANK,  RP_PLOT_COVERED, RP_PLOT_POTENTIAL,
    RP_PLOT_F,           RP_PLOT_G};
enum { FIRST_SCALAR = 9, NO_FIELD = FIRST_SCALAR + RP_LENGTH(scalars) };

static const struct {
    const char *prefix;
    rp_plot_kind kind;
} of_species[] = {
    {"rho_", RP_PLOT_SPECIES_CHARGE}, {"T_", RP_PLOT_TEMPERATURE}, {"part_per_cell_", RP_PLOT_SPECIES_COUNT}};

enum { MOST_FIELDS = 1000, LONGEST_NAME = 64 };

typedef struct {
    const rp_output_reader *reader;
    const char *diag;
    rp_diagnostic_config *diagnostic;
    int64_t capacity;
} field_list;

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* As in WarpX, a name that starts like Ex, By or jz is a component: jz_ions is z of the record j_ions. */
static void set_record(rp_deck *deck, const char *name, rp_plotted_field *field)
{
    field->record = name;
    for (int place = 0; place < FIRST_SCALAR; place++)
        if (starts_with(name, field_names[place])) {
            field->record = rp_deck_keep(deck, rp_format("%c%s", name[0], name + 2));
            field->component = field_names[place] + 1;
        }
}

static bool clash(const rp_plotted_field *a, const rp_plotted_field *b)
{
    return strcmp(a->record, b->record) == 0 &&
           (a->kind != b->kind || !a->component || !b->component || a->component[0] == b->component[0]);
}

/* Returns false if it refuses the key. */
static bool add_field(field_list *list, const rp_key *key, const char *name, rp_plotted_field field)
{
    rp_deck *deck = list->reader->deck;
    rp_diagnostic_config *diagnostic = list->diagnostic;
    set_record(deck, name, &field);
    if (diagnostic->field_count == MOST_FIELDS) {
        rp_deck_refuse(deck, key, list->diag, "a diagnostic may have at most %d fields", MOST_FIELDS);
        return false;
    }
    for (int i = 0; i < diagnostic->field_count; i++)
        if (clash(&diagnostic->fields[i], &field)) {
            rp_deck_refuse(deck, key, list->diag,
                           "two fields would be written as %.200s; rename the particle field", field.record);
            return false;
        }
    diagnostic->fields =
        rp_reserve(diagnostic->fields, &list->capacity, diagnostic->field_count + 1, sizeof field);
    diagnostic->fields[diagnostic->field_count++] = field;
    return true;
}

static bool is_lacking_field(const char *name)
{
    static const char *const names[] = {"Ax",
                                        "Ay",
                                        "Az",
                                        "Er",
                                        "Et",
                                        "Ep",
                                        "Br",
                                        "Bt",
                                        "Bp",
                                        "jr",
                                        "jt",
                                        "jp",
                                        "Te",
                                        "Pe",
                                        "jx_displacement",
                                        "jy_displacement",
                                        "jz_displacement"};
    return rp_index_of_name(name, RP_LENGTH(names), names) >= 0 || starts_with(name, "Tx_") ||
           starts_with(name, "Ty_") || starts_with(name, "Tz_");
}

/* Its index is -1 if the name is refused. */
static rp_plotted_field field_named(const rp_output_reader *reader, const char *diag, const char *name)
{
    const rp_key *key = &keys[FIELDS];
    const int place = rp_index_of_name(name, NO_FIELD, field_names);
    if (place >= FIRST_SCALAR)
        return (rp_plotted_field){.kind = scalars[place - FIRST_SCALAR]};
    if (place >= 0)
        return (rp_plotted_field){.kind = vectors[place / 3], .index = place % 3};
    for (int i = 0; i < RP_LENGTH(of_species); i++)
        if (starts_with(name, of_species[i].prefix))
            return (rp_plotted_field){
                .kind = of_species[i].kind,
                .index = rp_find_plotted_species(reader, key, diag, name + strlen(of_species[i].prefix))};
    if (is_lacking_field(name))
        rp_deck_refuse(reader->deck, key, diag, "%.60s is a WarpX field that is not implemented", name);
    else if (strcmp(name, field_names[NO_FIELD]) != 0)
        rp_deck_refuse_word(reader->deck, key, diag, name, "a field", RP_LENGTH(field_names), field_names);
    return (rp_plotted_field){.index = -1};
}

/* Returns why the run or the diagnostic has no such field, or NULL. */
static const char *absence_of(const field_list *list, const rp_plotted_field *field)
{
    const rp_plasma_config *config = list->reader->config;
    if (list->diagnostic->kind == RP_DIAGNOSTIC_SNAPSHOTS && field->kind > RP_PLOT_CHARGE)
        return "cannot be back-transformed; only E, B, j and rho can";
    if (field->kind == RP_PLOT_TEMPERATURE && config->species[field->index].massless)
        return "is not defined for a massless species";
    if (field->kind == RP_PLOT_POTENTIAL && !config->solver->has_potential)
        return "needs warpx.do_electrostatic = labframe";
    if (field->kind == RP_PLOT_F && !config->cleans_e)
        return "needs warpx.do_dive_cleaning";
    return field->kind == RP_PLOT_G && !config->cleans_b ? "needs warpx.do_divb_cleaning" : NULL;
}

static void read_named_fields(field_list *list)
{
    int count = 0;
    const char *const *names = rp_deck_names(list->reader->deck, &keys[FIELDS], list->diag, &count);
    const bool none = rp_index_of_name(field_names[NO_FIELD], count, names) >= 0;
    for (int i = 0; i < count; i++) {
        const rp_plotted_field field = field_named(list->reader, list->diag, names[i]);
        const char *absence = field.index >= 0 ? absence_of(list, &field) : NULL;
        if (absence)
            rp_deck_refuse(list->reader->deck, &keys[FIELDS], list->diag, "%s %s", names[i], absence);
        else if (!none && field.index >= 0 && rp_index_of_name(names[i], i, names) < 0)
            add_field(list, &keys[FIELDS], names[i], field);
    }
}

/* Guards lie beyond the sides of the region that are the domain's. */
static void read_raw_fields(field_list *list)
{
    rp_deck *deck = list->reader->deck;
    const rp_grid *grid = &list->reader->config->grid;
    if (!rp_deck_switch(deck, &keys[RAW], list->diag))
        return;
    rp_box cells = list->diagnostic->region.cells;
    const bool has_guards = rp_deck_switch(deck, &keys[RAW_GUARDS], list->diag);
    for (int axis = 0; axis < grid->dims && has_guards; axis++) {
        if (cells.lo[axis] == 0)
            cells.lo[axis] = rp_column_start(grid, axis, 0);
        if (cells.hi[axis] == grid->cells[axis])
            cells.hi[axis] = rp_column_start(grid, axis, grid->patches[axis]);
    }
    list->diagnostic->raw_region = (rp_region){cells, {1, 1, 1}};
    for (int place = 0; place < FIRST_SCALAR; place++)
        add_field(list, &keys[RAW], rp_deck_keep(deck, rp_format("%s_raw", field_names[place])),
                  (rp_plotted_field){.kind = vectors[place / 3], .index = place % 3, .is_raw = true});
}

/* Its species is left to be set. */
static rp_plotted_field read_moment(rp_deck *deck, const char *diag, const char *name)
{
    char *prefix = rp_format("%s.particle_fields.%s", diag, name);
    rp_plotted_field field = {.kind = RP_PLOT_MOMENT};
    field.function = rp_deck_function(deck, &keys[FUNCTION], prefix);
    field.averages = rp_deck_switch(deck, &keys[AVERAGES], prefix);
    if (rp_deck_has(deck, &keys[FILTER], prefix))
        field.filter = rp_deck_function(deck, &keys[FILTER], prefix);
    free(prefix);
    return field;
}

/* [species] whether its moments are written. Release it with free. */
static bool *read_moment_species(const rp_output_reader *reader, const char *diag)
{
    const rp_key *key = &keys[MOMENT_SPECIES];
    int count = reader->config->species_count;
    bool *chosen = rp_allocate(count, sizeof *chosen);
    const char *const *names = rp_deck_has(reader->deck, key, diag)
                                   ? rp_deck_names(reader->deck, key, diag, &count)
                                   : reader->species_names;
    for (int i = 0; i < count; i++) {
        const int species = rp_find_plotted_species(reader, key, diag, names[i]);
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
    const rp_output_reader *reader = list->reader;
    rp_deck *deck = reader->deck;
    const rp_key *key = &keys[MOMENTS];
    if (!rp_deck_has(deck, key, list->diag))
        return;
    int count = 0;
    const char *const *names = rp_deck_names(deck, key, list->diag, &count);
    bool *chosen = read_moment_species(reader, list->diag);
    bool sound = true;
    for (int i = 0; i < count; i++) {
        if (!is_record_name(names[i])) {
            rp_deck_refuse(deck, key, list->diag,
                           "'%.60s' cannot name a field: use at most %d letters, digits and _", names[i],
                           LONGEST_NAME);
        } else if (rp_index_of_name(names[i], i, names) < 0) {
            rp_plotted_field field = read_moment(deck, list->diag, names[i]);
            for (; field.index < reader->config->species_count && sound; field.index++)
                if (chosen[field.index])
                    sound = add_field(
                        list, key,
                        rp_deck_keep(deck, rp_format("%s_%s", names[i], reader->species_names[field.index])),
                        field);
        }
    }
    free(chosen);
}

void rp_read_plotted_fields(const rp_output_reader *reader, const char *diag,
                            rp_diagnostic_config *diagnostic)
{
    field_list list = {reader, diag, diagnostic, 0};
    read_named_fields(&list);
    if (diagnostic->kind == RP_DIAGNOSTIC_SNAPSHOTS)
        return;
    read_raw_fields(&list);
    read_moments(&list);
}
