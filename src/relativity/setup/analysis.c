/* analysis.c: the list of a relativity run's outputs. */
#include "rapidity/series_keys.h"
#include "setup.h"

enum {
    CONSTRAINT_STEPS,
    EXCISED_CHI,
    NORM_REACH,
    HORIZON_STEPS,
    HORIZON_DEGREE,
    TYPE,
    RECORDS,
    PLANE,
    PLANE_AT
};

static const rp_key keys[] = {
    [CONSTRAINT_STEPS] = {"constraints.intervals", RP_KEY_INTERVALS, .default_value = "16",
                          .help = "The steps at which the constraints' norms are written; 0 for never."},
    [EXCISED_CHI] = {"constraints.least_chi", RP_KEY_REAL, .default_value = "0.25", .range = RP_BETWEEN(0, 1),
                     .help =
                         "The norms leave out the cells with a smaller chi, which lie in or near a horizon."},
    [NORM_REACH] = {"constraints.reach", RP_KEY_REAL, .safe_default = "8", .warpx_default = "8",
                    .range = RP_AT_LEAST(1),
                    .help =
                        "The norms cover the box that reaches this many total masses beyond the punctures."},
    [HORIZON_STEPS] = {"horizons.intervals", RP_KEY_INTERVALS, .default_value = "2",
                       .help = "The steps at which apparent horizons are sought; 0 for never."},
    [HORIZON_DEGREE] = {"horizons.l_max", RP_KEY_INTEGER, .default_value = "10",
                        .range = RP_BETWEEN(2, RP_MAX_DEGREE),
                        .help = "The highest multipole of their shapes."},
    [TYPE] = {"<diag>.diag_type", RP_KEY_CHOICE, .choices = "Full", .defines_prefix = true,
              .help = "Fields on every level."},
    [RECORDS] = {"<diag>.fields_to_plot", RP_KEY_NAMES, .default_value = "chi lapse",
                 .help = "Any of `chi metric Khat A Theta Gamma lapse shift` and the constraints `H M Z`."},
    [PLANE] = {"<diag>.plane", RP_KEY_CHOICE, .choices = "yz xz xy",
               .help = "Write only one layer of cells of each level, parallel to this plane."},
    [PLANE_AT] = {"<diag>.plane_position", RP_KEY_REAL, "M",
                  .help = "The layer holds this coordinate; by default the domain's centre."},
};
const rp_key_table rp_analysis_keys = RP_OUTPUT_KEY_TABLE("Relativity: output", keys);

const rp_relativity_record rp_relativity_records[RP_RELATIVITY_RECORDS] = {
    {"chi", RP_CHI, 1, false},      {"metric", RP_METRIC, 6, false},
    {"Khat", RP_K_HAT, 1, false},   {"A", RP_TRACE_FREE, 6, false},
    {"Theta", RP_THETA, 1, false},  {"Gamma", RP_GAMMA, 3, false},
    {"lapse", RP_LAPSE, 1, false},  {"shift", RP_SHIFT, 3, false},
    {"H", RP_HAMILTONIAN, 1, true}, {"M", RP_MOMENTUM_CONSTRAINT, 3, true},
    {"Z", RP_Z_VECTOR, 3, true}};

void rp_add_output(rp_relativity_config *config, rp_output output, rp_relativity_output details)
{
    const int index = config->output_count++;
    config->outputs = rp_reallocate(config->outputs, index + 1, sizeof output);
    config->details = rp_reallocate(config->details, index + 1, sizeof details);
    config->outputs[index] = output;
    config->details[index] = details;
}

void rp_add_companion(rp_relativity_config *config, const char *path)
{
    rp_output output = config->outputs[config->output_count - 1];
    output.path = path;
    output.is_companion = true;
    rp_add_output(config, output, config->details[config->output_count - 1]);
}

bool rp_is_ever_due(const rp_intervals *intervals)
{
    bool due = false;
    for (int i = 0; i < intervals->count; i++)
        due = due || intervals->slices[i].period > 0;
    return due;
}

/* Adds a table to the outputs. Returns false, and adds none, if its intervals switch it off. */
static bool add_table(rp_deck *deck, rp_relativity_config *config, const char *name, const char *path,
                      int key, rp_relativity_output details)
{
    const rp_intervals intervals = rp_deck_intervals(deck, &keys[key], NULL);
    if (rp_is_ever_due(&intervals))
        rp_add_output(config, (rp_output){name, path, true, intervals, .at_end = true}, details);
    return rp_is_ever_due(&intervals);
}

static void read_horizons(rp_deck *deck, rp_relativity_config *config)
{
    if (!add_table(deck, config, "horizons", RP_TABLES "BH_diagnostics.ah1.gp", HORIZON_STEPS,
                   (rp_relativity_output){.kind = RP_OUT_HORIZONS}))
        return;
    config->horizon_degree = (int)rp_deck_integer(deck, &keys[HORIZON_DEGREE], NULL);
    if (config->data.puncture_count == 2) {
        rp_add_companion(config, RP_TABLES "BH_diagnostics.ah2.gp");
        rp_add_companion(config, RP_TABLES "BH_diagnostics.ah3.gp");
    }
}

static unsigned read_records(rp_deck *deck, const char *diag)
{
    const char *known[RP_RELATIVITY_RECORDS];
    for (int i = 0; i < RP_RELATIVITY_RECORDS; i++)
        known[i] = rp_relativity_records[i].name;
    int count = 0;
    const char *const *names = rp_deck_names(deck, &keys[RECORDS], diag, &count);
    unsigned records = 0;
    for (int i = 0; i < count; i++) {
        const int place = rp_index_of_name(names[i], RP_RELATIVITY_RECORDS, known);
        if (place < 0)
            rp_deck_refuse_word(deck, &keys[RECORDS], diag, names[i], "a field", RP_RELATIVITY_RECORDS,
                                known);
        else
            records |= 1U << place;
    }
    return records;
}

static void read_plane(rp_deck *deck, const rp_space *space, const char *diag, rp_relativity_output *dump,
                       bool grid_known)
{
    dump->normal = rp_deck_has(deck, &keys[PLANE], diag) ? rp_deck_choice(deck, &keys[PLANE], diag) : -1;
    if (dump->normal < 0)
        return;
    dump->slice_position = rp_read_real_or(deck, &keys[PLANE_AT], diag, space->centre[dump->normal]);
    const double cell = rp_cells_up_to(space, dump->normal, dump->slice_position);
    const rp_box stored = rp_stored_cells(space);
    if (grid_known && (cell < (double)stored.lo[dump->normal] || cell >= (double)stored.hi[dump->normal]))
        rp_deck_refuse(deck, &keys[PLANE_AT], diag,
                       "lies outside the domain, or in the part that a symmetry spares");
}

static void read_dumps(rp_deck *deck, rp_relativity_config *config, rp_plan *plan, bool grid_known)
{
    const rp_key *series = rp_series_key;
    int count = 0;
    const char **names = rp_read_series_names(deck, &keys[TYPE], plan, &count);
    bool is_replaced = false;
    for (int i = 0; i < count; i++) {
        const char *name = names[i];
        rp_deck_choice(deck, &keys[TYPE], name);
        const rp_output output = {name, rp_read_prefix(deck, name), false,
                                  rp_deck_intervals(deck, &series[RP_SERIES_INTERVALS], name),
                                  .at_end = rp_deck_switch(deck, &series[RP_SERIES_AT_END], name)};
        rp_check_path(deck, &series[RP_SERIES_PREFIX], name, output.path);
        rp_relativity_output dump = {RP_OUT_DUMP, read_records(deck, name),
                                     .min_digits =
                                         (int)rp_deck_integer(deck, &series[RP_SERIES_DIGITS], name)};
        read_plane(deck, &config->mesh.space, name, &dump, grid_known);
        rp_add_output(config, output, dump);
        if (rp_deck_has(deck, &series[RP_SERIES_FORMAT], name) && rp_asks_for_other_format(deck, name))
            is_replaced = true;
    }
    if (is_replaced)
        rp_note_other_format(deck);
    config->author = count > 0 ? rp_read_author(deck) : NULL;
}

static void read_constraints(rp_deck *deck, rp_relativity_config *config)
{
    if (!add_table(deck, config, "constraints", RP_TABLES "constraints.txt", CONSTRAINT_STEPS,
                   (rp_relativity_output){.kind = RP_OUT_CONSTRAINTS}))
        return;
    config->excised_chi = rp_deck_real(deck, &keys[EXCISED_CHI], NULL);
    config->norm_reach = INFINITY;
    if (config->data.kind != RP_DATA_PUNCTURES)
        return;
    rp_deck_choose_default(deck, &keys[NORM_REACH], NULL);
    if (rp_deck_has(deck, &keys[NORM_REACH], NULL))
        config->norm_reach = rp_deck_real(deck, &keys[NORM_REACH], NULL) * rp_total_mass(&config->data);
}

void rp_read_analysis(rp_deck *deck, rp_relativity_config *config, rp_plan *plan, bool grid_known)
{
    static const struct rp_slice at_start = {0, 0, 1}, always = {0, INT64_MAX, 1};
    rp_add_output(
        config,
        (rp_output){"initial_data", "diags/initial_data.json", true, {1, &at_start}, .is_rewritten = true},
        (rp_relativity_output){.kind = RP_OUT_DATA});
    if (config->model.order == 0)
        return;
    read_constraints(deck, config);
    if (config->data.kind == RP_DATA_PUNCTURES) {
        rp_add_output(config,
                      (rp_output){"tracks", RP_TABLES "punctures.txt", true, .intervals = {1, &always}},
                      (rp_relativity_output){.kind = RP_OUT_TRACKS});
        read_horizons(deck, config);
    }
    rp_read_waves(deck, config, grid_known);
    read_dumps(deck, config, plan, grid_known);
}
