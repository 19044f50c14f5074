/* check.h: --check, which needs neither MPI nor a device, and writes no file. */
#pragma once
#include "rapidity/base.h"

/* `words` are the deck's path and its overrides. The deck's errors are printed; others go to `error`. */
rp_status rp_check_deck(int word_count, char *const words[], bool resumes, int ranks, rp_error *error);
