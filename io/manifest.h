/* manifest.h: the small text file that holds the checksums of every byte of a checkpoint's HDF5 file. */
#pragma once
#include "rapidity/comm.h"
#include "rapidity/pool.h"

#define RP_MANIFEST_NAME "manifest"
#define RP_STATE_FILE_NAME "state.h5"
/* The name of the parts that lie between the datasets of rows. */
#define RP_METADATA "metadata"

enum { RP_CHECKPOINT_FORMAT = 1 };

/* The parts follow one another without a gap. */
typedef struct {
    char *name;
    int64_t offset, bytes;
    uint64_t checksum;
} rp_file_part;

/* Starts zeroed. */
typedef struct {
    int64_t step;
    rp_file_part *parts;
    int64_t count, capacity;
} rp_manifest;

/* Copies the name. */
void rp_manifest_add(rp_manifest *manifest, const char *name, int64_t bytes, uint64_t checksum);
int64_t rp_manifest_file_size(const rp_manifest *manifest);
void rp_manifest_release(rp_manifest *manifest);

/* Writes the manifest into a folder, and syncs it. Returns 0 or an errno. */
RP_MUST_CHECK int rp_manifest_write(const rp_manifest *manifest, const char *folder);

/* On failure, the message is a clause such as "its manifest is damaged". */
rp_status rp_manifest_read(rp_manifest *manifest, const char *folder, rp_error *problem);

/* Collective. Reads the folder's HDF5 file, and gives each part's checksum; release them with free. Parts
 * that `skips_rows` leaves out get the manifest's. Every rank gets the same problem. */
uint64_t *rp_manifest_measure(const rp_comm *comm, const rp_manifest *manifest, const char *folder,
                              bool skips_rows, rp_error *problem);

/* These return the draft of a checkpoint's folder, and the HDF5 path of an item in a group. Release them with
 * free. */
char *rp_checkpoint_draft(const char *path);
char *rp_checkpoint_dataset(const char *group, const char *item);

/* Rows move to and from the file through a buffer of this size, unless one patch has more. */
enum { RP_ROW_BUFFER_WORDS = 1 << 19 };

/* Returns the end of the run of local patches from `first` on whose rows lie side by side and fit that
 * buffer. `starts` holds the first row of each patch id, and then the total. */
int rp_checkpoint_run_end(const int64_t *patches, int patch_count, int first, const int64_t *starts,
                          int width);
