/* catalogue.h: the built-in materials. */
#pragma once
#include "../tables/tables.h"

enum { RP_MOST_BUILTIN_NAMES = 512 };

static inline double rp_electrons_per_mass(const struct rp_constituent *part)
{
    return part->mass_fraction * part->charge / rp_element_of(part)->weight;
}

/* The mean excitation energy by Bragg's additivity rule, with the values for bound atoms. */
double rp_compound_excitation(const rp_material *material);
/* Looks up an element, a compound, a short name or a Geant4 name. The material borrows the name. */
bool rp_builtin_material(const char *name, rp_material *material);
/* Returns the number of names. */
int rp_list_builtin_materials(const char *names[RP_MOST_BUILTIN_NAMES]);
/* The names that have this word in them, or this chemical formula, as a text to free; or NULL. */
char *rp_similar_materials(const char *word);
