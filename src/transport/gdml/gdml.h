/* gdml.h: reading a GDML file, with the conventions of Geant4. */
#pragma once
#include "../geometry/model.h"
#include "rapidity/deck.h"

/* Returns a model with placed bodies, which the deck owns. For a faulty file: refuses the key, returns
 * NULL. */
rp_model *rp_read_gdml(rp_deck *deck, const rp_key *key, const char *path);
