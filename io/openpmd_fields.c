/* openpmd_fields.c: mesh records. Everything that runs over axes is in the file's order, the reverse of the
 * grid's. */
#include "dump.h"

static void set_boundaries(rp_dump *dump, const char *name, const char *const sides[3][2])
{
    const int dims = dump->mesh->grid.dims;
    const char *listed[3][2];
    for (int axis = 0; axis < dims; axis++)
        for (int side = 0; side < 2; side++)
            listed[dims - 1 - axis][side] = sides[axis][side];
    rp_hdf_set_texts(&dump->file, dump->fields, name, 2 * dims, (const char *const *)listed);
}

void rp_dump_describe_fields(rp_dump *dump, const rp_dump_spec *spec)
{
    rp_dump_describe_method(dump, dump->fields, "fieldSolver", spec->field_solver);
    rp_dump_describe_method(dump, dump->fields, "currentSmoothing", spec->current_smoothing);
    rp_dump_describe_method(dump, dump->fields, "chargeCorrection", spec->charge_correction);
    set_boundaries(dump, "fieldBoundary", spec->field_boundary);
    set_boundaries(dump, "particleBoundary", spec->particle_boundary);
}

static void describe_mesh_record(rp_dump *dump, hid_t record, const rp_field_spec *spec)
{
    static const char *const labels[3][3] = {{"z"}, {"z", "x"}, {"z", "y", "x"}};
    const rp_grid *grid = &dump->mesh->grid;
    double spacing[3], offset[3];
    for (int axis = 0; axis < grid->dims; axis++) {
        const int place = grid->dims - 1 - axis;
        spacing[place] = grid->spacing[axis] * (double)spec->region->ratio[axis];
        offset[place] = grid->lo[axis] + (double)spec->region->cells.lo[axis] * grid->spacing[axis];
    }
    rp_hdf *file = &dump->file;
    rp_hdf_set_text(file, record, "geometry", "cartesian");
    rp_hdf_set_text(file, record, "dataOrder", "C");
    rp_hdf_set_texts(file, record, "axisLabels", grid->dims, labels[grid->dims - 1]);
    rp_hdf_set_array(file, record, "gridSpacing", H5T_NATIVE_DOUBLE, grid->dims, spacing);
    rp_hdf_set_array(file, record, "gridGlobalOffset", H5T_NATIVE_DOUBLE, grid->dims, offset);
    rp_hdf_set_real(file, record, "gridUnitSI", 1.0);
    rp_dump_describe_method(dump, record, "fieldSmoothing", spec->smoothing);
    rp_dump_describe_record(dump, record, spec->dimension, spec->time_offset);
}

static int64_t cells_along(const rp_region *region, int axis)
{
    return (region->cells.hi[axis] - region->cells.lo[axis]) / region->ratio[axis];
}

static hid_t create_component(rp_dump *dump, hid_t parent, const char *name, const rp_field_spec *spec)
{
    const rp_grid *grid = &dump->mesh->grid;
    double position[3];
    hsize_t shape[3];
    for (int axis = 0; axis < 3 && axis < grid->dims; axis++) {
        const int64_t ratio = spec->region->ratio[axis];
        shape[grid->dims - 1 - axis] = (hsize_t)cells_along(spec->region, axis);
        const double uncoarsened = spec->nodal >> axis & 1U ? 0.0 : 0.5;
        position[grid->dims - 1 - axis] =
            ratio == 1 ? uncoarsened : (double)(rp_sampled_point(ratio) + 1) / (double)ratio;
    }
    const hid_t component = rp_hdf_dataset(&dump->file, parent, name, H5T_NATIVE_DOUBLE, grid->dims, shape);
    rp_hdf_set_array(&dump->file, component, "position", H5T_NATIVE_DOUBLE, grid->dims, position);
    rp_hdf_set_real(&dump->file, component, "unitSI", 1.0);
    return component;
}

static hid_t open_vector_record(rp_dump *dump, const rp_field_spec *spec)
{
    if (rp_hdf_check(&dump->file, H5Lexists(dump->fields, spec->record, H5P_DEFAULT)))
        return rp_hdf_check(&dump->file, H5Gopen2(dump->fields, spec->record, H5P_DEFAULT));
    const hid_t record = rp_hdf_group(&dump->file, dump->fields, spec->record);
    describe_mesh_record(dump, record, spec);
    return record;
}

static void write_field(rp_dump *dump, const rp_field_spec *spec, const double *values)
{
    const rp_region *region = spec->region;
    const int64_t cells = cells_along(region, 0) * cells_along(region, 1) * cells_along(region, 2);
    if (!rp_hdf_reserve(&dump->file, 2, cells * (int64_t)sizeof *values))
        return;
    hid_t component = H5I_INVALID_HID;
    if (spec->component) {
        const hid_t record = open_vector_record(dump, spec);
        component = create_component(dump, record, spec->component, spec);
        rp_hdf_release(&dump->file, record);
    } else {
        component = create_component(dump, dump->fields, spec->record, spec);
        describe_mesh_record(dump, component, spec);
    }
    if (rp_hdf_ok(&dump->file))
        rp_hdf_write_cells(&dump->file, component, dump->mesh, region, values);
    rp_hdf_release(&dump->file, component);
}

void rp_dump_field(rp_dump *dump, const rp_field_spec *spec, const double *values)
{
    const rp_region whole = rp_whole_domain(&dump->mesh->grid);
    rp_field_spec complete = *spec;
    complete.region = spec->region ? spec->region : &whole;
    write_field(dump, &complete, values);
}
