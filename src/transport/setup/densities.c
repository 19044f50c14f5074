/* densities.c: voxels with densities of their own, as classes of materials that differ only in their density.
 *
 * Each class has its own tables, so the density effect is right and the steps pay nothing. */
#include "setup.h"

#include <stdlib.h>

/* In kg/m^3. Classes are uniform in log(density + offset), so that noise in a scan's air makes only a few. */
static const double offset = 100.0, least_density = 1e-15;

struct rp_density_classes {
    const rp_material **materials;
    double step;
    int bins;     /* of each material. Bin 0 of the first material is the vacuum. */
    int *numbers; /* [material][bin]: 1 + the class, or 0 */
    int count;
    bool is_full;
    struct {
        const rp_material *material;
        double sum, voxels;
    } at[RP_MAX_NAMES];
};

static int bin_of(const rp_density_classes *self, double density)
{
    return 1 + (int)(log1p(density / offset) / self->step);
}

rp_density_classes *rp_create_classes(const rp_volume_config *grid, double step)
{
    rp_density_classes *self = rp_allocate(1, sizeof *self);
    self->materials = grid->materials;
    self->step = step;
    self->bins = 1 + bin_of(self, RP_MOST_DENSITY);
    self->numbers = rp_allocate((int64_t)grid->material_count * self->bins, sizeof(int));
    return self;
}

int rp_class_of(rp_density_classes *self, int slot, double density)
{
    const bool is_empty = density < least_density || self->materials[slot]->density == 0.0;
    int *number = &self->numbers[is_empty ? 0 : slot * self->bins + bin_of(self, density)];
    if (*number == 0 && self->count == RP_MAX_NAMES) {
        self->is_full = true;
        return 0;
    }
    if (*number == 0) {
        self->at[self->count].material = is_empty ? NULL : self->materials[slot];
        *number = ++self->count;
    }
    self->at[*number - 1].sum += density;
    self->at[*number - 1].voxels++;
    return *number - 1;
}

/* Media tell their materials apart by name, so each class's name includes its density. */
bool rp_finish_classes(rp_deck *deck, rp_density_classes *self, rp_volume_config *grid)
{
    grid->material_count = self->count;
    grid->materials = rp_deck_array(deck, self->count, sizeof(const rp_material *));
    for (int i = 0; i < self->count; i++) {
        grid->materials[i] = &rp_vacuum;
        if (!self->at[i].material)
            continue;
        rp_material *material = rp_deck_array(deck, 1, sizeof *material);
        *material = *self->at[i].material;
        material->density = self->at[i].sum / self->at[i].voxels;
        material->name = rp_deck_keep(deck, rp_format("%s(%.9g)", material->name, material->density));
        grid->materials[i] = material;
    }
    const bool fits = !self->is_full;
    free(self->numbers);
    free(self);
    return fits;
}
