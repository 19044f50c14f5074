/* lists.h: what the two files of the boundary scraping share. */
#pragma once
#include "plasma/diagnostics/full/full.h"
#include "plasma/walls/walls.h"

enum { FACES = 6 };
/* What a scraped particle has after the model's attributes. All but the position are columns of their own. */
enum { POSITION = 0, STEP = 3, TIME_IN_STEP, TIME, NORMAL, FURTHER_ATTRIBUTES = NORMAL + 3 };

enum { SCRAPED_COLUMNS = FURTHER_ATTRIBUTES - STEP };

static inline bool is_saved(const rp_plasma_config *config, int species, int face)
{
    return rp_walls_of(config, species)->saved[face / 2][face % 2];
}

/* Collective. Writes the particles that wait for an output, and forgets them. */
RP_MUST_CHECK rp_status rp_write_scraped(const void *series, rp_plasma *plasma);
