/* transfers.c: the box moves of an exchange. */
#include "transfers.h"

#include "cpu.h"
#include "lane_moves.h"

#include "rapidity/threads.h"

typedef enum { ZERO, COPY, ADD } action;

typedef struct {
    const rp_transfer_list *list;
    double *to;
    const double *from, *received;
    bool adds;
} transfer_job;

/* Adding to 0 turns -0 into +0, so that the image of an empty part is empty too. */
RP_HD void move_row(double *restrict to, const double *restrict from, double sign, int length, action what)
{
    for (int64_t i = 0; i < length; i++)
        to[i] = what == ZERO ? 0.0 : (what == ADD ? to[i] : 0.0) + sign * from[i];
}

/* The hardware does not foresee the rows of a box, so this fetches those of the next plane. */
RP_HD void move_vectors(const rp_transfer *box, double *to, const double *from, bool is_mirrored, action what)
{
    const int length = box->size[0];
    const double sign = box->sign;
    const int to_next = box->size[2] > 1 ? box->to_stride[2] : 0,
              from_next = box->size[2] > 1 ? box->from_stride[2] : 0;
    for (int i = 0; i < length; i += RP_LANES) {
        __builtin_prefetch(to + to_next + i, 1);
        if (what != ZERO)
            __builtin_prefetch(from + from_next + i);
        rp_real result = what == ADD ? rp_load_lanes(to + i) : rp_splat(0.0);
        if (what != ZERO)
            result += sign * (is_mirrored ? rp_reversed(rp_load_lanes(from - i - (RP_LANES - 1)))
                                          : rp_load_lanes(from + i));
        rp_store_lanes(to + i, result, length - i);
    }
}

/* A row that is only a few ghosts wide has its length as a constant, and touches no further cache line. The
 * length is 0 for other rows. */
RP_HD void move_rows(const rp_transfer *listed, double *to, const double *from, int length, bool is_mirrored,
                     action what)
{
    const rp_transfer box = *listed;
    for (int64_t k = 0; k < box.size[2]; k++)
        for (int64_t j = 0; j < box.size[1]; j++) {
            double *out = to + j * box.to_stride[1] + k * box.to_stride[2];
            const double *in = from + j * box.from_stride[1] + k * box.from_stride[2];
            if (length)
                move_row(out, in, box.sign, length, what);
            else
                move_vectors(&box, out, in, is_mirrored, what);
        }
}

RP_HD void move_box(const rp_transfer *box, double *to, const double *from, action what)
{
    const int length = box->size[0];
    if (length == 1)
        move_rows(box, to, from, 1, false, what);
    else if (box->from_stride[0] < 0 && what != ZERO)
        move_rows(box, to, from, 0, true, what);
    else if (length == 2)
        move_rows(box, to, from, 2, false, what);
    else if (length == 3)
        move_rows(box, to, from, 3, false, what);
    else if (length == 4)
        move_rows(box, to, from, 4, false, what);
    else
        move_rows(box, to, from, 0, false, what);
}

static bool moves_only_zeros(const rp_transfer *box, const double *from)
{
    bool any = false;
    for (int64_t k = 0; k < box->size[2] && !any; k++)
        for (int64_t j = 0; j < box->size[1] && !any; j++) {
            const double *row = from + j * box->from_stride[1] + k * box->from_stride[2];
            row -= box->from_stride[0] < 0 ? box->size[0] - 1 : 0;
            for (int i = 0; i < box->size[0]; i += RP_LANES)
                any |= rp_any((rp_load_lanes(row + i) != 0.0) & (rp_lane_numbers() < box->size[0] - i));
        }
    return !any;
}

/* Flags the destination if the box fills it. Another thread may do so meanwhile, to either part; that decides
 * only whether zeros are moved onto zeros. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the atomic store writes the flag. */
static bool is_needed(const transfer_job *job, const rp_transfer *box, const double *from, bool *flag,
                      const bool *source_flag)
{
    const bool is_source_occupied = box->is_received || __atomic_load_n(source_flag, __ATOMIC_RELAXED);
    if (__atomic_load_n(flag, __ATOMIC_RELAXED))
        return is_source_occupied || !job->adds || box->replaces;
    if (!box->sign || !is_source_occupied || box->replaces || moves_only_zeros(box, from))
        return false;
    __atomic_store_n(flag, true, __ATOMIC_RELAXED);
    return true;
}

static void transfer_box(const transfer_job *job, const rp_transfer *box, const double *from)
{
    const bool adds = job->adds && !box->replaces;
    if (box->sign && adds)
        move_box(box, job->to + box->to, from, ADD);
    else if (box->sign)
        move_box(box, job->to + box->to, from, COPY);
    else if (!adds) /* a box of zeros has no source to read */
        move_box(box, job->to + box->to, from, ZERO);
}

/* Moves each stretch of needed planes as one box. */
static void transfer_planes(const transfer_job *job, const rp_transfer *box, const double *from)
{
    bool *flags = rp_plane_flags(job->list->occupancy, box->to_patch) + box->to_plane;
    const bool *source_flags =
        box->is_received ? flags : rp_plane_flags(job->list->occupancy, box->from_patch) + box->from_plane;
    const int64_t direction = box->from_stride[2] < 0 ? -1 : 1;
    rp_transfer part = *box;
    for (int64_t first = 0, end = 0; first < box->size[2]; first = ++end) {
        part.size[2] = 1;
        while (end < box->size[2] && is_needed(job, &part, from + end * box->from_stride[2], flags + end,
                                               source_flags + direction * end))
            end++;
        part.size[2] = (int)(end - first);
        part.to = box->to + first * box->to_stride[2];
        if (end > first)
            transfer_box(job, &part, from + first * box->from_stride[2]);
    }
}

static void transfer_group(const void *context, int64_t group)
{
    const transfer_job *job = context;
    const rp_transfer_list *list = job->list;
    const rp_occupancy occupancy = list->occupancy;
    for (int i = list->group_start[group]; i < list->group_start[group + 1]; i++) {
        const rp_transfer *box = &list->transfers[i];
        const double *from = (box->is_received ? job->received : job->from) + box->from;
        if (occupancy.flags &&
            !is_needed(job, box, from, rp_occupancy_flag(occupancy, box->to_patch, box->component),
                       box->is_received ? NULL
                                        : rp_occupancy_flag(occupancy, box->from_patch, box->component)))
            continue;
        if (occupancy.planes)
            transfer_planes(job, box, from);
        else
            transfer_box(job, box, from);
    }
}

void rp_cpu_transfer(rp_device *device, const rp_transfer_list *list, double *to, const double *from,
                     const double *received, bool add)
{
    (void)device;
    rp_for_each(list->group_count, list->volume > RP_POINTS_WORTH_THREADS, transfer_group,
                &(transfer_job){list, to, from, received, add});
}
