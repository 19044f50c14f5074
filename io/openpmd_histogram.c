/* openpmd_histogram.c: a histogram as the scalar mesh record "data". */
#include "rapidity/openpmd_histogram.h"

#include "dump.h"

static void set_pair(rp_hdf *file, hid_t record, const char *name, const double values[2])
{
    const double reversed[2] = {values[1], values[0]};
    rp_hdf_set_array(file, record, name, H5T_NATIVE_DOUBLE, 2, reversed);
}

static void describe(rp_hdf *file, hid_t record, const rp_histogram_spec *spec)
{
    const double no_dimension[7] = {0.0};
    rp_hdf_set_text(file, record, "function_abscissa", spec->functions[0]);
    rp_hdf_set_text(file, record, "function_ordinate", spec->functions[1]);
    rp_hdf_set_text(file, record, "filter", spec->filter);
    rp_hdf_set_texts(file, record, "axisLabels", 2,
                     (const char *const[]){spec->functions[1], spec->functions[0]});
    rp_hdf_set_text(file, record, "geometry", "cartesian");
    rp_hdf_set_text(file, record, "dataOrder", "C");
    set_pair(file, record, "gridGlobalOffset", spec->least);
    set_pair(file, record, "gridSpacing", spec->width);
    set_pair(file, record, "position", (const double[]){0.5, 0.5});
    rp_hdf_set_real(file, record, "gridUnitSI", 1.0);
    rp_hdf_set_real(file, record, "unitSI", 1.0);
    rp_hdf_set_real(file, record, "timeOffset", 0.0);
    rp_hdf_set_array(file, record, "unitDimension", H5T_NATIVE_DOUBLE, RP_LENGTH(no_dimension), no_dimension);
}

rp_status rp_dump_histogram(const rp_comm *comm, const rp_dump_spec *series, const rp_histogram_spec *spec,
                            const double *bins, rp_error *error)
{
    enum { ROOM_FOR_TEXTS = 1 << 17 };
    rp_hdf file = {0};
    const hid_t iteration = rp_openpmd_begin(&file, comm, series, 0);
    const int64_t count = (int64_t)spec->bin_count[0] * spec->bin_count[1];
    if (rp_hdf_reserve(&file, 2, count * (int64_t)sizeof *bins + ROOM_FOR_TEXTS)) {
        const hsize_t shape[2] = {(hsize_t)spec->bin_count[1], (hsize_t)spec->bin_count[0]};
        rp_hdf_set_text(&file, file.id, "meshesPath", "meshes/");
        const hid_t meshes = rp_hdf_group(&file, iteration, "meshes");
        const hid_t record = rp_hdf_dataset(&file, meshes, "data", H5T_NATIVE_DOUBLE, 2, shape);
        describe(&file, record, spec);
        if (rp_hdf_ok(&file)) {
            const hid_t all = rp_hdf_check(&file, H5Dget_space(record));
            rp_hdf_write(&file, record, H5T_NATIVE_DOUBLE, all, comm->rank == 0 ? count : 0, bins);
            H5Sclose(all);
        }
        rp_hdf_release(&file, record);
        rp_hdf_release(&file, meshes);
    }
    rp_hdf_release(&file, iteration);
    return rp_hdf_close(&file, error);
}
