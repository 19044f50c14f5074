/* gdml.h: reading a GDML file, with the conventions of Geant4. */
#pragma once
#include "../geometry/model.h"
#include "rapidity/deck.h"

/* The deck owns the model, whose bodies are placed. Returns NULL, and refuses the key, if the file is faulty.
 */
rp_model *rp_read_gdml(rp_deck *deck, const rp_key *key, const char *path);
