/* earlier.h: moving the results of earlier runs out of a fresh run's way. */
#pragma once
#include "rapidity/mode.h"

/* For one rank, once it has claimed the folders. Tells the log where the results went. */
RP_MUST_CHECK rp_status rp_earlier_move_aside(const rp_plan *plan, rp_error *error);
