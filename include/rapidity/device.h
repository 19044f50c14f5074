/* device.h: a back end. It owns the memory in which the state lives, and the kernels that work on it.
 *
 * Calls take effect in order. They may return before the work is done, except those that hand data to the
 * host. A back end that runs out of memory or loses its hardware calls rp_die. */
#pragma once
#include "rapidity/timers.h"

RP_BEGIN_C

/* The parts of a field that may hold anything but +0, ghosts included, so that work on the others can be
 * skipped. Each patch has 1 or 2 parts, to which its components belong in turn. */
typedef struct {
    bool *flags; /* [local patch][part] in host memory; NULL if all count as occupied */
    int parts;
    int first_component; /* of the field, with which the array at hand starts */
    /* A field in 3D may also have a flag for each stored plane of each patch. NULL if it has not. */
    bool *planes;
    int plane_count;
} rp_occupancy;

static inline bool *rp_plane_flags(rp_occupancy occupancy, int patch)
{
    return occupancy.planes + (int64_t)patch * occupancy.plane_count;
}

static inline bool *rp_occupancy_flag(rp_occupancy occupancy, int patch, int component)
{
    return &occupancy.flags[patch * occupancy.parts +
                            ((occupancy.first_component + component) & (occupancy.parts - 1))];
}

static inline bool rp_is_occupied(rp_occupancy occupancy, int patch, int component)
{
    return !occupancy.flags || *rp_occupancy_flag(occupancy, patch, component);
}

/* A box of doubles to move: to[i, j, k] gets sign * from[i, j, k]. Offsets and strides count doubles. */
typedef struct {
    int64_t from, to;
    int from_stride[3]; /* negative in a mirror image */
    int to_stride[3];   /* to_stride[0] is 1 */
    int size[3];
    int sign;         /* 1, -1, or 0 to write zeros */
    bool is_received; /* it reads from the receive buffer, and not from the source field */
    bool replaces;    /* it starts a sum, so it is copied where the others are added; only for the host */
    short component;  /* these say where a halo's transfer lies in the fields */
    int from_patch, to_patch; /* local */
    int from_plane, to_plane; /* of its first point, among those that the patch stores */
} rp_transfer;

/* Transfers in groups. Different groups write different places. Those of one group may overlap when they
 * are added, and the CPU then adds them in order. Both arrays are in device memory. */
typedef struct {
    const rp_transfer *transfers;
    const int *group_start; /* [group_count + 1] */
    int group_count;
    int transfer_count;
    int64_t volume; /* doubles, of all transfers */
    /* Of both fields. The host skips what only moves zeros onto zeros, and flags the parts that it fills. */
    rp_occupancy occupancy;
} rp_transfer_list;

struct rp_level_transfer;
typedef struct rp_device rp_device;
struct rp_device {
    char description[160]; /* for the log: "cpu, 8 lanes", or the GPU's number, name and PCI address */
    uint8_t uuid[16]; /* of a GPU; unlike the PCI address, it tells the instances of a split card apart */
    bool is_host;     /* the host may read and write its memory directly */
    const struct rp_pic_kernels *pic;
    const struct rp_spectral_kernels *spectral;
    const struct rp_z4c_kernels *z4c;
    const struct rp_transport_kernels *transport;

    void (*destroy)(rp_device *device);
    /* Bytes that are free on a GPU; 0 for the host, whose memory the ranks of a node share. */
    int64_t (*free_bytes)(rp_device *device);
    /* The memory is zeroed, and a vector may read past its end. 0 bytes is allowed. */
    void *(*allocate)(rp_device *device, size_t bytes);
    void (*release)(rp_device *device, void *memory); /* accepts NULL */
    /* Host memory that copies quickly to and from the device. These two are NULL if is_host. */
    void *(*allocate_pinned)(rp_device *device, size_t bytes);
    void (*release_pinned)(rp_device *device, void *memory);
    void (*zero)(rp_device *device, void *memory, size_t bytes);
    void (*upload)(rp_device *device, void *to, const void *from, size_t bytes);
    void (*download)(rp_device *device, void *to, const void *from, size_t bytes);
    void (*copy)(rp_device *device, void *to, const void *from, size_t bytes); /* within its memory */
    void (*transfer)(rp_device *device, const rp_transfer_list *list, double *to, const double *from,
                     const double *received, bool add);
    void (*transfer_level)(const struct rp_level_transfer *op);
    void (*wait)(rp_device *device); /* until all work is done */
    /* Calls rp_timers_switch for the moment at which the device reaches this point of its work. A GPU adds
     * the time later, and the host waits for that only if `name` is NULL. */
    void (*mark_stage)(rp_device *device, rp_timers *timers, const char *name);
};

/* A copy of a host array in the device's memory. */
static inline void *rp_copy_to_device(rp_device *device, const void *array, int64_t count, size_t size)
{
    void *copy = device->allocate(device, (size_t)count * size);
    if (count > 0)
        device->upload(device, copy, array, (size_t)count * size);
    return copy;
}

rp_device *rp_cpu_open(void);

/* Choices that change a GPU's speed, and no result. */
typedef struct {
    int block_size; /* threads, of the kernels whose blocks may have any size */
} rp_gpu_tuning;

/* Makes a GPU the current one: number `local_rank`, modulo the number of visible GPUs. Call it before MPI
 * starts, so that what MPI sets up belongs to that GPU. A failure is left for rp_cuda_open to report. */
void rp_cuda_select(int local_rank);

/* Opens that GPU, or returns NULL and says why in `reason`. A build without CUDA has both functions too. */
rp_device *rp_cuda_open(int local_rank, rp_gpu_tuning tuning, rp_error *reason);

RP_END_C
