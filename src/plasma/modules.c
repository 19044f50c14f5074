/* modules.c: the one list of the plasma's features. Its order is that of every hook, of the tables in --keys,
 * and of the items in a checkpoint. */
#include "module.h"

#include <string.h>

/* clang-format off */
#define MODULES(X) \
    X(grid) \
    X(boundaries) \
    X(pml) \
    X(walls) \
    X(window) \
    X(fields) \
    X(schemes) \
    X(boost) \
    X(rigid_injection) \
    X(species) \
    X(injection) \
    X(attributes) \
    X(ionisation) \
    X(radiation_reaction) \
    X(collisions) \
    X(nci_filter) \
    X(lasers) \
    X(external_fields) \
    X(diagnostics) \
    X(full) \
    X(scraping) \
    X(back_transformed) \
    X(reduced) \
    X(health) \
    X(check) \
    X(client)
/* clang-format on */

#define DECLARE(name) extern const rp_plasma_module rp_##name##_module;
#define ADDRESS(name) &rp_##name##_module,
MODULES(DECLARE)
const rp_plasma_module *const rp_plasma_modules[] = {MODULES(ADDRESS) NULL};

enum { MODULE_COUNT = RP_LENGTH(rp_plasma_modules) - 1 };

static int index_of(const rp_plasma_module *module)
{
    for (int index = 0; index < MODULE_COUNT; index++)
        if (rp_plasma_modules[index] == module)
            return index;
    rp_die("a module is missing from the list in src/plasma/modules.c");
}

void *rp_module_config(const rp_plasma_config *config, const rp_plasma_module *module)
{
    return config->module_configs[index_of(module)];
}

void *rp_module_species_config(const rp_plasma_config *config, const rp_plasma_module *module, int species)
{
    return config->species[species].module_configs[index_of(module)];
}

void *rp_module_state(const rp_plasma *plasma, const rp_plasma_module *module)
{
    return plasma->module_states[index_of(module)];
}

void **rp_allocate_for_modules(size_t size_offset)
{
    const size_t alignment = _Alignof(max_align_t);
    size_t starts[MODULE_COUNT], end = MODULE_COUNT * sizeof(void *);
    for (int index = 0; index < MODULE_COUNT; index++) {
        size_t size = 0;
        memcpy(&size, (const char *)rp_plasma_modules[index] + size_offset, sizeof size);
        starts[index] = (end + alignment - 1) / alignment * alignment;
        end = starts[index] + size;
    }
    void **blocks = rp_allocate(1, end);
    for (int index = 0; index < MODULE_COUNT; index++)
        blocks[index] = (char *)blocks + starts[index];
    return blocks;
}
