/* dump.h: what the parts of the openPMD writer share. */
#pragma once
#include "hdf.h"
#include "rapidity/openpmd.h"

struct rp_dump {
    rp_hdf file;
    const rp_mesh *mesh;
    hid_t fields, particles;
    /* The datasets of the species that is being written; invalid where it has no data. */
    hid_t columns[RP_COLUMN_COUNT], ids;
    int extra_count;
    struct rp_open_column {
        hid_t dataset;
        bool is_integer;
    } * extras;
};

/* Creates a step's file, and returns its iteration's group. Of `spec`, only the members up to dt are read. */
hid_t rp_openpmd_begin(rp_hdf *file, const rp_comm *comm, const rp_dump_spec *spec, uint32_t extension);

/* Writes the attributes that every record has. */
void rp_dump_describe_record(rp_dump *dump, hid_t record, rp_dimension dimension, double time_offset);

/* Sets `name` and, if there are any, `name`Parameters. */
void rp_dump_describe_method(rp_dump *dump, hid_t object, const char *name, rp_method method);

/* Writes the attributes of the group of mesh records. */
void rp_dump_describe_fields(rp_dump *dump, const rp_dump_spec *spec);

void rp_dump_end_species(rp_dump *dump);
