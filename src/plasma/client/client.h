/* client.h: what the caller of the library sees of a plasma. */
#pragma once
#include "rapidity/access.h"

extern const rp_mode_access rp_plasma_access;
