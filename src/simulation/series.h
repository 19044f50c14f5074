/* series.h: the checkpoints that lie on disk. Nothing here is collective. */
#pragma once
#include "job.h"

typedef struct {
    char *path;
    int64_t step;
} rp_saved;

/* Newest first. */
typedef struct {
    rp_saved *items;
    int64_t count, capacity;
} rp_saved_list;

/* Returns the series for a checkpoint that no diagnostic has asked for: the deck's first, or diags/chk. */
const rp_checkpoint_series *rp_series_for_stops(const rp_plan *plan);

/* The automatic checkpoints lie beside the series for stops, with "auto-" before their name. Release the
 * prefix with free. */
rp_checkpoint_series rp_series_automatic(const rp_plan *plan);
bool rp_series_is_automatic(const rp_plan *plan, const char *path);

/* Returns one of the plan's series, or diags/chk for the index checkpoint_count. */
const rp_checkpoint_series *rp_series_at(const rp_plan *plan, int index);

/* Returns the path of a series' checkpoint. Release it with free. */
char *rp_series_path(const rp_checkpoint_series *series, int64_t step);

/* Lists the checkpoints of the plan's series, of diags/chk and the automatic ones, whether damaged or not. */
rp_saved_list rp_series_find(const rp_plan *plan, rp_error *error);
void rp_saved_add(rp_saved_list *list, const char *path, int64_t step); /* unless it is there */
void rp_saved_release(rp_saved_list *list);

/* Removes what killed runs have left of checkpoints that they were writing or removing. */
void rp_series_remove_drafts(const rp_plan *plan, rp_error *error);

/* Of a series' checkpoints up to `step`, keeps the `kept` newest, or all for 0. A failure is only logged. */
void rp_series_prune(const rp_job *job, const rp_checkpoint_series *series, int64_t step, int64_t kept);

/* Removes the automatic checkpoints before `step`, except the one that amr.restart names. */
void rp_series_prune_automatic(const rp_job *job, int64_t step);
