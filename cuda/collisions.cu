/* collisions.cu: binary collisions. The particles are copied out and listed by cell, and one thread takes
 * each cell. Only particles whose cells belong to another rank become ghost particles. */
#include "pic.cuh"

#include "rapidity/physics/pic/conservation.h"

namespace
{

/* All of these arrays are in device memory. */
struct cell_lists {
    rp_collisions collisions;
    rp_collider *colliders; /* a place is in the species' columns, or is ~n for ghost particle n */
    double (*before)[3];
    int *members;
    rp_cell_group *groups; /* [cell][species] */
    rp_counter *listed, *placed;
};

/* The head of a packed particle, with the particle's cell in place of its bin. */
RP_DEVICE rp_packed_particle cell_of(const rp_tiling &tiling, const rp_site &site, rp_particle_ref particle)
{
    int64_t cell[3] = {0, 0, 0};
    RP_UNROLLED(axis, 3)
        if (axis < tiling.grid.dims)
            cell[axis] = rp_wrapped_cell(&tiling.grid, tiling.order, axis, rp_global_bin(tiling, site, axis),
                                         particle[RP_FRACTION + axis]);
    rp_packed_particle address = {};
    rp_place_particle(&address, &tiling.grid, cell);
    return address;
}

/* If the buffer has no data, the kernel only counts the ghost particles. */
__global__ void export_ghosts(rp_tiling tiling, rp_store store, int species, rp_particle_buffer ghosts)
{
    const rp_particle_ref particle = store.visit(rp_thread_number());
    if (!particle.exists)
        return;
    const rp_site site = rp_site_of(tiling, particle.cell);
    rp_packed_particle address = cell_of(tiling, site, particle);
    if (tiling.local_index[address.patch] >= 0)
        return;
    const int64_t place = rp_take_ticket(ghosts.data ? &store.counters->packed : &store.counters->departing);
    if (!ghosts.data)
        return;
    rp_packed_particle *ghost = rp_particle_at(&ghosts, place);
    rp_pack_particle(tiling, site, species, store, particle, ghost);
    address.species = species;
    *ghost = address;
    rp_attributes_of(ghost)[RP_ORIGIN] = particle.place;
}

__global__ void import_ghosts(rp_particle_buffer ghosts, rp_store store, int species)
{
    if (rp_thread_number() >= ghosts.count || rp_particle_at(&ghosts, rp_thread_number())->species != species)
        return;
    const double *attributes = rp_attributes_of(rp_particle_at(&ghosts, rp_thread_number()));
    store.at((int64_t)attributes[RP_ORIGIN]).set_momentum(rp_vector_of(attributes + RP_MOMENTUM));
}

/* Each cell has a thread, so cells are numbered without gaps, as if every patch were as large as the largest.
 */
RP_HD int64_t dense_cell(const rp_grid &grid, int patch, const int32_t bin[3])
{
    int64_t number = patch;
    for (int axis = grid.dims - 1; axis >= 0; axis--)
        number = number * grid.patch_size[axis] + bin[axis];
    return number;
}

RP_DEVICE void add_collider(const rp_tiling &tiling, const cell_lists &lists,
                            const rp_packed_particle &address, const rp_collider_lanes &collider,
                            int64_t place)
{
    const int64_t number = rp_take_ticket(lists.listed);
    const int64_t group = dense_cell(tiling.grid, tiling.local_index[address.patch], address.bin) *
                              lists.collisions.species_count +
                          address.species;
    lists.colliders[number] = rp_collider_in_lane(&collider, 0, place, group);
    atomicAdd(&lists.groups[group].count, 1);
}

__global__ void list_particles(rp_tiling tiling, rp_store store, int species, int charge_attribute,
                               cell_lists lists)
{
    const rp_particle_ref particle = store.visit(rp_thread_number());
    if (!particle.exists)
        return;
    const rp_site site = rp_site_of(tiling, particle.cell);
    rp_packed_particle address = cell_of(tiling, site, particle);
    address.species = species;
    if (tiling.local_index[address.patch] < 0)
        return;
    const rp_vec3 u = {particle[RP_MOMENTUM], particle[RP_MOMENTUM + 1], particle[RP_MOMENTUM + 2]};
    const double id = particle[RP_ID], charge_state = charge_attribute ? particle[charge_attribute] : 1.0;
    add_collider(
        tiling, lists, address,
        rp_colliders_of(&lists.collisions, species, u, particle[RP_WEIGHT], charge_state, rp_id_at(&id)),
        particle.place);
}

__global__ void list_ghosts(rp_tiling tiling, rp_particle_buffer ghosts, int species, int charge_attribute,
                            cell_lists lists)
{
    if (rp_thread_number() >= ghosts.count)
        return;
    const rp_packed_particle *ghost = rp_particle_at(&ghosts, rp_thread_number());
    if (ghost->species != species)
        return;
    const double *attributes = rp_attributes_of(ghost);
    add_collider(tiling, lists, *ghost,
                 rp_colliders_of(&lists.collisions, species, rp_vector_of(attributes + RP_MOMENTUM),
                                 attributes[RP_WEIGHT], charge_attribute ? attributes[charge_attribute] : 1.0,
                                 rp_id_at(&attributes[RP_ID])),
                 ~rp_thread_number());
}

/* Gives each group its stretch of the members. Their order does not matter, so an atomic does in place of a
 * scan. */
__global__ void place_groups(cell_lists lists, int64_t count)
{
    if (rp_thread_number() >= count)
        return;
    rp_cell_group &group = lists.groups[rp_thread_number()];
    if (group.count > 0)
        group.members = lists.members + atomicAdd(lists.placed, (rp_counter)group.count);
    group.count = 0;
}

__global__ void fill_groups(cell_lists lists)
{
    const int64_t number = rp_thread_number();
    if (number >= (int64_t)*lists.listed)
        return;
    rp_cell_group &group = lists.groups[lists.colliders[number].group];
    group.members[atomicAdd(&group.count, 1)] = (int)number;
}

RP_DEVICE void take_pass(const cell_lists &lists, const rp_collision &collision, int pass,
                         const rp_cell_group *cell)
{
    const rp_pairing pairing = rp_pair_up(&lists.collisions, &collision, pass, lists.colliders, cell);
    const bool corrects = rp_corrects_cell(&collision, cell);
    const rp_cell_totals totals =
        corrects ? rp_save_cell(&collision, lists.colliders, cell, lists.before) : rp_cell_totals{};
    for (int n = 0; n < pairing.most; n++) {
        const int *const members[2] = {pairing.lists[0] + (pairing.longer ? n % pairing.fewest : n),
                                       pairing.lists[1] + (pairing.longer ? n : n % pairing.fewest)};
        rp_particle_pair pair;
        pair.b_max = pairing.b_max;
        pair.largest_cross_section = pairing.largest_cross_section;
        rp_partners partners;
        rp_load_pair(lists.colliders, members, rp_salt_of_pass(&collision, pass), &pair, &partners);
        rp_draw_for_pair(collision.mass, pairing.density_per_weight, &pair, &partners);
        rp_vec3 transfer;
        rp_run_pair_op(&collision.op, collision.mass, &pair, 1, &transfer);
        rp_transfer_momentum(lists.colliders, members, &pair, &partners, transfer);
    }
    if (!corrects)
        return;
    double energies[2];
    rp_restore_momentum(&collision, lists.colliders, cell, totals.momentum, energies);
    rp_restore_energy(&collision, lists.colliders, cell, lists.before, &totals, energies);
}

__global__ void collide_cells(const __grid_constant__ cell_lists lists, int64_t cells)
{
    if (rp_thread_number() >= cells)
        return;
    const rp_collisions &collisions = lists.collisions;
    rp_cell_group *cell = lists.groups + rp_thread_number() * collisions.species_count;
    for (int species = 0; species < collisions.species_count; species++) {
        rp_sort_group(lists.colliders, &cell[species], false);
        if (cell[species].count > 0)
            rp_find_cell_moments(&collisions, species, lists.colliders, &cell[species]);
    }
    for (const rp_collision *collision = collisions.items; collision < collisions.items + collisions.count;
         collision++)
        for (int pass = 0; pass < collision->passes &&
                           rp_has_pairs(&cell[collision->species[0]], &cell[collision->species[1]]);
             pass++)
            take_pass(lists, *collision, pass, cell);
}

__global__ void return_momenta(cell_lists lists, rp_store store, int species)
{
    if (rp_thread_number() >= (int64_t)*lists.listed)
        return;
    const rp_collider &collider = lists.colliders[rp_thread_number()];
    if (collider.place >= 0 && collider.group % lists.collisions.species_count == species)
        store.at(collider.place).set_momentum(rp_vector_of(collider.u));
}

__global__ void return_to_ghosts(cell_lists lists, rp_particle_buffer ghosts)
{
    if (rp_thread_number() >= (int64_t)*lists.listed)
        return;
    const rp_collider &collider = lists.colliders[rp_thread_number()];
    if (collider.place < 0)
        rp_set_vector(rp_attributes_of(rp_particle_at(&ghosts, ~collider.place)) + RP_MOMENTUM,
                      rp_vector_of(collider.u));
}

/* Cuts one allocation into arrays. If `start` is NULL, it only adds up their sizes. */
struct arena {
    char *start;
    size_t used;

    template <class Item> Item *take(int64_t count)
    {
        const size_t offset = used;
        used += (size_t)rp_divide_up(count * (int64_t)sizeof(Item), sizeof(double)) * sizeof(double);
        return start ? reinterpret_cast<Item *>(start + offset) : nullptr;
    }
};

cell_lists lay_out_lists(arena *memory, const rp_collisions &collisions, int64_t particles, int64_t groups,
                         rp_particle_buffer *ghosts)
{
    cell_lists lists = {};
    lists.collisions = collisions;
    lists.groups = memory->take<rp_cell_group>(groups);
    lists.listed = memory->take<rp_counter>(1);
    lists.placed = memory->take<rp_counter>(1);
    lists.colliders = memory->take<rp_collider>(particles);
    lists.before = memory->take<double[3]>(collisions.corrects ? particles : 0);
    lists.members = memory->take<int>(particles);
    lists.collisions.items = memory->take<rp_collision>(collisions.count);
    lists.collisions.species = memory->take<rp_colliding_species>(collisions.species_count);
    ghosts->data = memory->take<char>(ghosts->count * (int64_t)ghosts->size);
    return lists;
}

cell_lists prepare_lists(rp_pic *pic, const rp_collisions &collisions, int64_t particles, int64_t groups,
                         rp_particle_buffer *ghosts)
{
    if (particles > INT32_MAX)
        rp_die("more than 2^31 particles collide on one GPU. Use more ranks.");
    const char *on_host = ghosts->data;
    arena memory = {};
    lay_out_lists(&memory, collisions, particles, groups, ghosts);
    memory = {static_cast<char *>(rp_cuda_scratch(pic, memory.used)), 0};
    const cell_lists lists = lay_out_lists(&memory, collisions, particles, groups, ghosts);
    rp_cuda_zero(lists.groups, (size_t)groups * sizeof(rp_cell_group) + 2 * sizeof(rp_counter));
    rp_cuda_upload(const_cast<rp_collision *>(lists.collisions.items), collisions.items, collisions.count);
    rp_cuda_upload(const_cast<rp_colliding_species *>(lists.collisions.species), collisions.species,
                   collisions.species_count);
    rp_cuda_upload(ghosts->data, on_host, ghosts->count * (int64_t)ghosts->size);
    return lists;
}

} // namespace

void rp_cuda_export_ghosts(rp_pic *pic, const rp_collisions *collisions, rp_particle_buffer *ghosts)
{
    if (pic->mesh->patch_count == rp_patch_count(&pic->mesh->grid))
        return;
    rp_cuda_clear_counters(pic);
    for (int species = 0; species < collisions->species_count; species++)
        if (collisions->species[species].takes_part)
            rp_launch(export_ghosts, pic->species[species].store.visits, pic->tiling,
                      pic->species[species].store, species, rp_particle_buffer{});
    rp_cuda_read_counters(pic);
    for (int species = 0; species < collisions->species_count; species++) {
        if (pic->counters[species].departing == 0)
            continue;
        const rp_particle_buffer exported =
            rp_cuda_scratch_buffer(pic, (int64_t)pic->counters[species].departing);
        rp_launch(export_ghosts, pic->species[species].store.visits, pic->tiling, pic->species[species].store,
                  species, exported);
        rp_cuda_fetch_particles(&exported, ghosts);
    }
}

void rp_cuda_collide(rp_pic *pic, const rp_collisions *collisions, rp_particle_buffer *ghosts)
{
    const int32_t first_bin[3] = {0, 0, 0};
    const int64_t cells = dense_cell(pic->tiling.grid, pic->tiling.patch_count, first_bin),
                  groups = cells * collisions->species_count;
    int64_t particles = ghosts->count;
    for (int species = 0; species < collisions->species_count; species++)
        particles += collisions->species[species].takes_part ? pic->species[species].count : 0;
    rp_particle_buffer copies = *ghosts;
    const cell_lists lists = prepare_lists(pic, *collisions, particles, groups, &copies);
    for (int species = 0; species < collisions->species_count; species++) {
        const rp_cuda_species &own = pic->species[species];
        if (!collisions->species[species].takes_part)
            continue;
        const rp_store &store = rp_cuda_sorted(pic, species);
        rp_launch(list_particles, store.visits, pic->tiling, store, species, own.kind->charge_attribute,
                  lists);
        rp_launch(list_ghosts, copies.count, pic->tiling, copies, species, own.kind->charge_attribute, lists);
    }
    rp_launch(place_groups, groups, lists, groups);
    rp_launch(fill_groups, particles, lists);
    rp_launch_blocks(collide_cells, rp_divide_up(cells, RP_BLOCK), 0, lists, cells);
    for (int species = 0; species < collisions->species_count; species++)
        if (collisions->species[species].takes_part)
            rp_launch(return_momenta, particles, lists, pic->species[species].store, species);
    rp_launch(return_to_ghosts, copies.count > 0 ? particles : 0, lists, copies);
    rp_cuda_download(ghosts->data, copies.data, ghosts->count * (int64_t)ghosts->size);
}

void rp_cuda_import_ghosts(rp_pic *pic, const rp_particle_buffer *ghosts)
{
    const rp_particle_buffer copies = rp_cuda_send_particles(pic, ghosts);
    for (int species = 0; species < pic->model->species_count; species++)
        rp_launch(import_ghosts, copies.count, copies, pic->species[species].store, species);
}
