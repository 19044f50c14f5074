/* saving.c: the snapshots that are under way, as items of the state. A row says where it belongs, so each
 * rank deals its rows out evenly among its patches. */
#include "back_transformed.h"

void rp_prepare_snapshots(const rp_plasma *plasma)
{
    rp_run *run = plasma->run;
    if (plasma->level.mesh->patch_count == 0) { /* any rows have left with the last patches */
        rp_spool_destroy(run->spool);
        run->spool = NULL;
    }
    for (int output = 0; !run->spool && output < plasma->config->diagnostic_count; output++)
        if (plasma->config->diagnostics[output].kind == RP_DIAGNOSTIC_SNAPSHOTS)
            run->spool = rp_spool_create(plasma->config->diagnostics[output].path);
}

static const rp_diagnostic_config *diagnostic_of(const rp_item_context *item)
{
    return &item->plasma->config->diagnostics[item->index];
}

static int64_t row_bytes(const rp_item_context *item)
{
    return (int64_t)rp_row_size(item->plasma, diagnostic_of(item), item->part);
}

/* Returns the number of a patch's rows. With NULL it only counts them. */
static int64_t copy_rows(const rp_item_context *item, int patch, char *rows)
{
    const rp_plasma *plasma = item->plasma;
    const int64_t size = row_bytes(item), patches = plasma->level.mesh->patch_count;
    int64_t count = 0;
    for (int number = 0; number < diagnostic_of(item)->snapshot_count; number++) {
        const int64_t key = rp_stream_key(item->index, number, item->part),
                      held = rp_spool_length(plasma->run->spool, key) / size;
        const int64_t first = held * patch / patches, own = held * (patch + 1) / patches - first;
        if (rows)
            rp_spool_read(plasma->run->spool, key, first * size, rows + count * size, own * size);
        count += own;
    }
    return count;
}

static int64_t count_rows(void *context, int patch)
{
    return copy_rows(context, patch, NULL);
}

static void save_rows(void *context, int patch, void *rows)
{
    copy_rows(context, patch, rows);
}

static bool is_in_snapshot(const rp_item_context *item, int64_t cell)
{
    const rp_diagnostic_config *diagnostic = diagnostic_of(item);
    return cell >= 0 && cell < rp_sums_per_cell(diagnostic) * diagnostic->slice_count *
                                   rp_cells_per_slice(item->plasma->config, diagnostic);
}

/* Drops the rows of snapshots that the deck no longer asks for. */
static bool restore_rows(void *context, int patch, const void *rows, int64_t count)
{
    (void)patch;
    const rp_item_context *item = context;
    const int64_t *words = rows, width = row_bytes(item) / (int64_t)sizeof *words;
    for (int64_t first = 0, end = 0; first < count; first = end) {
        const int64_t number = words[first * width];
        for (; end < count && words[end * width] == number; end++)
            if (item->part == RP_FIELD_STREAM && !is_in_snapshot(item, words[end * width + 1]))
                return false;
        if (number >= 0 && number < diagnostic_of(item)->snapshot_count)
            rp_spool_append(item->plasma->run->spool, rp_stream_key(item->index, number, item->part),
                            words + first * width, (end - first) * row_bytes(item));
    }
    return true;
}

void rp_list_snapshots(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    for (int output = 0; output < config->diagnostic_count; output++) {
        const rp_diagnostic_config *diagnostic = &config->diagnostics[output];
        for (int stream = 0;
             diagnostic->snapshots && stream < RP_FIRST_SPECIES_STREAM + diagnostic->species_count;
             stream++) {
            const char *name = config->outputs[output].name;
            const bool has_fields = stream == RP_FIELD_STREAM;
            const rp_patch_item item = {
                .name =
                    has_fields
                        ? rp_format("snapshots/%s/fields", name)
                        : rp_format(
                              "snapshots/%s/particles/%s", name,
                              config->species[diagnostic->species[stream - RP_FIRST_SPECIES_STREAM].species]
                                  .name),
                .width = (int)(rp_row_size(plasma, diagnostic, stream) / sizeof(double)),
                .columns = has_fields ? "snapshot and cell (integers), a term of each field in SI units"
                                      : "snapshot (integer), two zeros, the attributes of a live particle, x "
                                        "y z; all in the lab",
                .is_optional = true,
                .stays = true,
                .count = count_rows,
                .save = save_rows,
                .restore = restore_rows};
            rp_add_patch_item(plasma, item, output, stream);
        }
    }
}
