/* op_launch.h: what the back ends' launchers of particle ops share. Not for files that define RP_VECTORISED.
 */
#pragma once
#include "rapidity/physics/pic/particle_ops.h"
#include "rapidity/pic.h"

/* The build writes this header. It includes every header of an op. */
#include "particle_op_headers.h"

/* Prepares a particle for its op, once the launcher has copied in what it stores of it: the momentum, weight,
 * id, own attributes, bin and fractions. The fields are left NaN. */
RP_HD void rp_begin_op(const rp_particle_op *op, const rp_grid *grid, const rp_layout *layout, int order,
                       rp_op_particle *particle)
{
    particle->grid = grid;
    particle->layout = layout;
    particle->order = order;
    rp_particle_position(grid, order, particle->bin, particle->fractions, particle->position);
    particle->time = op->kick.time;
    RP_UNROLLED(c, 6)
        particle->fields[c] = (double)NAN;
    particle->seed = op->seed;
    particle->stream = op->stream;
    particle->substream = op->substream;
    particle->draws = 0;
    particle->is_removed = false;
    particle->product_count = 0;
}

RP_HD double rp_energy_in_balance(const rp_pic_species *species, const double u[3], double weight)
{
    const double attributes[RP_WEIGHT + 1] = {u[0], u[1], u[2], weight};
    return species->rest_energy_in_balance * rp_weighted_energy(species->massless, attributes);
}

enum { RP_MAX_ENERGY_TERMS = 2 + RP_MAX_PRODUCTS };

/* Lists the energies, in J, that a process has brought and taken, and returns their number. `before` is the
 * momentum and the weight that its particle, of species `own`, had at first. */
RP_HD int rp_list_energy_terms(const rp_pic_species *species, int own, const double before[RP_WEIGHT + 1],
                               const rp_op_particle *particle, double terms[RP_MAX_ENERGY_TERMS])
{
    const double *u = particle->u;
    const bool has_changed =
        u[0] != before[0] || u[1] != before[1] || u[2] != before[2] || particle->weight != before[RP_WEIGHT];
    int count = 0;
    if (has_changed || particle->is_removed)
        terms[count++] = -rp_energy_in_balance(&species[own], before, before[RP_WEIGHT]);
    if (has_changed && !particle->is_removed)
        terms[count++] = rp_energy_in_balance(&species[own], u, particle->weight);
    for (int n = 0; n < particle->product_count; n++) {
        const rp_op_product *product = &particle->products[n];
        terms[count++] = rp_energy_in_balance(&species[product->species], product->u, product->weight);
    }
    return count;
}

/* Fills in the initial values of a product's own attributes, and returns the first that is not valid. */
RP_HD rp_bad_attribute rp_find_product_attributes(const rp_pic_species *species, const rp_op_particle *parent,
                                                  const rp_op_product *product, double *values)
{
    const rp_pic_species *kind = &species[product->species];
    return rp_initialise_attributes(kind->own_attributes, kind->own_attribute_count, parent->position,
                                    product->u, parent->time, values);
}

/* `attribute_count` is the model's. */
RP_HD rp_bad_attribute rp_pack_product(const rp_pic_species *species, int attribute_count,
                                       const rp_op_particle *parent, const rp_op_product *product,
                                       rp_packed_particle *packed)
{
    const int dims = parent->grid->dims;
    double *attributes = rp_attributes_of(packed);
    packed->species = product->species;
    rp_place_particle(packed, parent->grid, parent->bin);
    RP_UNROLLED(c, 3) {
        attributes[RP_MOMENTUM + c] = product->u[c];
        if (c < dims)
            attributes[RP_FRACTION + c] = parent->fractions[c];
    }
    attributes[RP_WEIGHT] = product->weight;
    rp_set_id(packed, product->id);
    rp_pad_attributes(packed, RP_FRACTION + dims, attribute_count);
    return rp_find_product_attributes(species, parent, product, &attributes[RP_FRACTION + dims]);
}
