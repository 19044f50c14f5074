/* placements.c: the table of the energy in the placements of logical volumes. */
#include "../geometry/model.h"
#include "../simulation.h"
#include "rapidity/table.h"
#include "rapidity/text.h"

#include <stdlib.h>

static void add_row(const rp_transport *self, const rp_model_row *row, rp_text *text)
{
    const rp_geometry *geometry = &self->config->geometry;
    const rp_estimate energy =
        rp_estimate_of(self->groups, geometry->volumes[row->volume].first_bin + row->bin);
    const double *origin = geometry->model->placements[row->placement].origin;
    char *path = rp_path_of(geometry->model, row->placement);
    rp_text_add(text, "%.10e %.10e %.10e %.10e %.10e %.10e %s %s\n", origin[0], origin[1], origin[2],
                energy.mean, energy.error, energy.error * sqrt((double)self->count.done),
                geometry->configs[row->volume].name, path);
    free(path);
}

rp_status rp_write_placements(const rp_transport *self, int output)
{
    const rp_model *model = self->config->geometry.model;
    rp_text text = {0};
    rp_text_add(
        &text, RP_OWN_HEADER
        ": the energy in a volume within a placement, per incident particle\n#[0]x(m) [1]y(m) [2]z(m) "
        "[3]energy(MeV) [4]error(MeV) [5]rms(MeV) [6]volume() [7]placement()\n");
    for (int row = 0; row < model->row_count && self->run->comm->rank == 0; row++)
        add_row(self, &model->rows[row], &text);
    const rp_status status = rp_report_replace(self->run->comm, self->config->outputs[output].path,
                                               text.characters, &self->run->error);
    free(text.characters);
    return status;
}
