/* openpmd.c: a dump's file, and the attributes of the series and the iteration. */
#include "dump.h"

#include "rapidity/files.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { EXTENSION_ED_PIC = 1, TOP_GROUPS = 4 };

void rp_dump_describe_record(rp_dump *dump, hid_t record, rp_dimension dimension, double time_offset)
{
    const double powers[7] = {dimension.length, dimension.mass, dimension.time, dimension.current};
    rp_hdf_set_array(&dump->file, record, "unitDimension", H5T_NATIVE_DOUBLE, RP_LENGTH(powers), powers);
    rp_hdf_set_real(&dump->file, record, "timeOffset", time_offset);
}

void rp_dump_describe_method(rp_dump *dump, hid_t object, const char *name, rp_method method)
{
    RP_SCOPED char *parameters = rp_format("%sParameters", name);
    rp_hdf_set_text(&dump->file, object, name, method.name ? method.name : "none");
    rp_hdf_set_text(&dump->file, object, parameters, method.parameters);
}

static void set_date(rp_hdf *file)
{
    char date[32] = "";
    const time_t now = time(NULL);
    struct tm local;
    if (!localtime_r(&now, &local) || !strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S %z", &local))
        rp_fail(&file->error, RP_FAILED, "cannot write %s: the clock gives no date.", file->label);
    rp_comm_broadcast(file->comm, date, sizeof date); /* all ranks must write the same metadata */
    rp_hdf_set_text(file, file->id, "date", date);
}

static char *name_pattern(const rp_dump_spec *spec, const char *ending)
{
    return spec->min_digits > 1 ? rp_format(RP_DUMP_PREFIX "%%0%dT%s", spec->min_digits, ending)
                                : rp_format(RP_DUMP_PREFIX "%%T%s", ending);
}

static void describe_series(rp_hdf *file, const rp_dump_spec *spec, uint32_t extension)
{
    RP_SCOPED char *format = name_pattern(spec, "");
    rp_hdf_set_text(file, file->id, "openPMD", "1.1.0");
    rp_hdf_set_scalar(file, file->id, "openPMDextension", H5T_NATIVE_UINT32, &extension);
    rp_hdf_set_text(file, file->id, "basePath", "/data/%T/");
    rp_hdf_set_text(file, file->id, "iterationEncoding", "fileBased");
    rp_hdf_set_text(file, file->id, "iterationFormat", format);
    rp_hdf_set_text(file, file->id, "software", "Rapidity");
    rp_hdf_set_text(file, file->id, "softwareVersion", RP_VERSION);
    rp_hdf_set_text(file, file->id, "author", spec->author);
    rp_hdf_set_text(file, file->id, "comment", spec->comment);
    set_date(file);
}

static hid_t create_iteration(rp_hdf *file, const rp_dump_spec *spec)
{
    RP_SCOPED char *name = rp_format("%lld", (long long)spec->step);
    const hid_t data = rp_hdf_group(file, file->id, "data");
    const hid_t iteration = rp_hdf_group(file, data, name);
    rp_hdf_set_real(file, iteration, "time", spec->time);
    rp_hdf_set_real(file, iteration, "dt", spec->dt);
    rp_hdf_set_real(file, iteration, "timeUnitSI", 1.0);
    if (spec->missing_slices > 0) {
        rp_hdf_set_scalar(file, iteration, "slices", H5T_NATIVE_INT64, &spec->slices);
        rp_hdf_set_scalar(file, iteration, "missingSlices", H5T_NATIVE_INT64, &spec->missing_slices);
        rp_hdf_set_text(file, iteration, "comment",
                        "Incomplete: the run ended before the first missingSlices along z were filled.");
    }
    rp_hdf_release(file, data);
    return iteration;
}

hid_t rp_openpmd_begin(rp_hdf *file, const rp_comm *comm, const rp_dump_spec *spec, uint32_t extension)
{
    RP_SCOPED char *path =
        rp_format("%s/" RP_DUMP_PREFIX "%0*lld.h5", spec->folder, spec->min_digits, (long long)spec->step);
    rp_hdf_create(file, comm, path, NULL);
    if (!rp_hdf_reserve(file, TOP_GROUPS, 0))
        return H5I_INVALID_HID;
    describe_series(file, spec, extension);
    return create_iteration(file, spec);
}

/* ParaView opens a series through a file that holds the pattern of its names. */
static void write_paraview_index(rp_hdf *file, const rp_dump_spec *spec)
{
    RP_SCOPED char *path = rp_format("%s/" RP_PARAVIEW_INDEX, spec->folder);
    RP_SCOPED char *draft = rp_format("%s" RP_UNFINISHED, path);
    RP_SCOPED char *pattern = name_pattern(spec, ".h5\n");
    rp_check_write(path, access(path, F_OK) == 0 ? 0 : rp_replace_file(path, draft, pattern), &file->error);
}

rp_dump *rp_dump_open(const rp_comm *comm, const rp_mesh *mesh, const rp_dump_spec *spec)
{
    rp_dump *dump = rp_allocate(1, sizeof *dump);
    dump->mesh = mesh;
    dump->fields = dump->particles = dump->ids = H5I_INVALID_HID;
    for (int column = 0; column < RP_COLUMN_COUNT; column++)
        dump->columns[column] = H5I_INVALID_HID;
    rp_hdf *file = &dump->file;
    const hid_t iteration =
        rp_openpmd_begin(file, comm, spec, spec->field_solver.name ? EXTENSION_ED_PIC : 0);
    if (rp_hdf_ok(file)) {
        rp_hdf_set_text(file, file->id, "meshesPath", "fields/");
        rp_hdf_set_text(file, file->id, "particlesPath", "particles/");
        dump->fields = rp_hdf_group(file, iteration, "fields");
        dump->particles = rp_hdf_group(file, iteration, "particles");
        if (spec->field_solver.name)
            rp_dump_describe_fields(dump, spec);
        if (comm->rank == 0)
            write_paraview_index(file, spec);
    }
    rp_hdf_release(file, iteration);
    return dump;
}

void rp_dump_mesh(rp_dump *dump, const rp_mesh *mesh)
{
    dump->mesh = mesh;
}

rp_status rp_dump_close(rp_dump *dump, rp_error *error)
{
    rp_dump_end_species(dump);
    rp_hdf_release(&dump->file, dump->fields);
    rp_hdf_release(&dump->file, dump->particles);
    const rp_status status = rp_hdf_close(&dump->file, error);
    free(dump);
    return status;
}

void rp_dump_discard(rp_dump *dump)
{
    rp_fail(&dump->file.error, RP_FAILED, "%s is not wanted.", dump->file.label);
    (void)!rp_dump_close(dump, &(rp_error){0});
}
