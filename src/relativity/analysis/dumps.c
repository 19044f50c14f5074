/* dumps.c: the levels as openPMD, with a mesh record for each field, level and box. */
#include "analysis.h"
#include "rapidity/openpmd.h"

/* Finds the part of a box that a dump holds. Returns false if the dump's slice misses the box. */
static bool find_region(const rp_level *level, const rp_level_box *box, const rp_relativity_output *output,
                        rp_region *region)
{
    *region = rp_whole_domain(&box->mesh->grid);
    const int axis = output->normal;
    if (axis < 0)
        return true;
    const int64_t layer =
        (int64_t)floor(rp_cells_up_to(&level->space, axis, output->slice_position)) - box->cells.lo[axis];
    region->cells.lo[axis] = layer;
    region->cells.hi[axis] = layer + 1;
    return layer >= 0 && layer < box->mesh->grid.cells[axis];
}

static void write_component(rp_dump *dump, const rp_level *level, int index,
                            const rp_relativity_output *output, const rp_relativity_record *record,
                            int component, const double *values)
{
    static const char *const vector[] = {"x", "y", "z"}, *const tensor[] = {"xx", "xy", "xz",
                                                                            "yy", "yz", "zz"};
    for (int box = 0; box < level->plan.box_count; box++) {
        rp_region region;
        if (!find_region(level, &level->boxes[box], output, &region))
            continue;
        RP_SCOPED char *name = rp_format(index == 0 ? "%s"
                                         : box == 0 ? "%s_lvl%d"
                                                    : "%s_lvl%d_box%d",
                                         record->name, index, box);
        const rp_field_spec spec = {
            name, record->count == 1 ? NULL : (record->count == 3 ? vector : tensor)[component],
            .region = &region};
        rp_dump_mesh(dump, level->boxes[box].mesh);
        rp_dump_field(dump, &spec, values + level->boxes[box].offset);
    }
}

static void write_level(rp_spacetime *self, rp_dump *dump, int index, const rp_relativity_output *output)
{
    const rp_level_state *state = &self->levels[index];
    bool has_constraints = false;
    for (int place = 0; place < RP_RELATIVITY_RECORDS; place++) {
        const rp_relativity_record *record = &rp_relativity_records[place];
        if (!(output->records >> place & 1U))
            continue;
        if (record->is_constraint && !has_constraints)
            rp_compute_constraints(self, index);
        has_constraints = record->is_constraint;
        for (int component = 0; component < record->count; component++) {
            const double *array = record->is_constraint ? state->second : state->values;
            const double *values = rp_host_view(
                self, state, array + (record->first + component) * state->level.component_stride, 1);
            write_component(dump, &state->level, index, output, record, component, values);
            rp_end_view(self, values);
        }
    }
}

rp_status rp_write_levels(rp_spacetime *self, int output)
{
    const rp_relativity_config *config = self->config;
    RP_SCOPED char *symmetries = rp_symmetry_names(&config->mesh.space);
    RP_SCOPED char *comment =
        rp_format("Lengths and times are in units of M, with G = c = 1. Symmetry: %s", symmetries);
    const rp_dump_spec spec = {config->outputs[output].path,
                               config->details[output].min_digits,
                               config->author,
                               comment,
                               self->run->step,
                               self->run->time,
                               .dt = config->dt};
    rp_dump *dump = rp_dump_open(self->run->comm, self->levels[0].level.boxes[0].mesh, &spec);
    for (int index = 0; index < self->level_count; index++)
        write_level(self, dump, index, &config->details[output]);
    return rp_dump_close(dump, &self->run->error);
}
