/* saving.c: the unfinished snapshots as items of a checkpoint. A row says itself where it belongs, so each
 * rank deals its rows out evenly among its patches. */
#include "btd.h"

static const rp_btd *btd_of(const rp_item_context *item)
{
    return (const rp_btd *)rp_diagnostics_of(item->plasma->config)->items[item->index];
}

static int64_t row_bytes(const rp_item_context *item)
{
    return (int64_t)rp_row_size(item->plasma, btd_of(item), item->part);
}

/* Returns the number of a patch's rows. With NULL it only counts them. */
static int64_t copy_rows(const rp_item_context *item, int patch, char *rows)
{
    const rp_plasma *plasma = item->plasma;
    const int64_t size = row_bytes(item), patches = plasma->level.mesh->patch_count;
    int64_t count = 0;
    for (int number = 0; number < btd_of(item)->snapshot_count; number++) {
        const int64_t key = rp_stream_key(btd_of(item), number, item->part);
        const int64_t held = rp_spool_length(plasma->run->spool, key) / size;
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
    const rp_btd *btd = btd_of(item);
    return cell >= 0 &&
           cell < rp_sums_per_cell(btd) * btd->slice_count * rp_cells_per_slice(item->plasma->config, btd);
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
        if (number >= 0 && number < btd_of(item)->snapshot_count)
            rp_spool_append(item->plasma->run->spool, rp_stream_key(btd_of(item), number, item->part),
                            words + first * width, (end - first) * row_bytes(item));
    }
    return true;
}

static void list_stream(rp_plasma *plasma, const rp_btd *btd, int stream)
{
    const rp_series *series = &btd->series;
    rp_patch_item item = {.width = (int)(rp_row_size(plasma, btd, stream) / sizeof(double)),
                          .is_optional = true,
                          .stays = true,
                          .count = count_rows,
                          .save = save_rows,
                          .restore = restore_rows};
    if (stream == RP_FIELD_STREAM) {
        item.name = rp_format("snapshots/%s/fields", series->diagnostic.output->name);
        item.columns = "snapshot and cell (integers), a term of each field in SI units";
    } else {
        const int species = series->species[stream - RP_FIRST_SPECIES_STREAM].species;
        item.name = rp_format("snapshots/%s/particles/%s", series->diagnostic.output->name,
                              plasma->config->species[species].name);
        item.columns =
            "snapshot (integer), two zeros, the attributes of a live particle, x y z; all in the lab";
    }
    rp_add_patch_item(plasma, item, series->diagnostic.index, stream);
}

void rp_list_snapshots(rp_plasma *plasma)
{
    RP_EACH_DIAGNOSTIC(rp_btd, btd, plasma->config, &rp_back_transformed_kind)
        for (int stream = 0; stream < rp_stream_count(btd); stream++)
            list_stream(plasma, btd, stream);
}
