/* run.h: a run from start to end. */
#pragma once
#include "rapidity/base.h"

/* With RP_STAGE_OUTPUT, the stages that the driver books. All others belong to the mode's step. */
#define RP_STAGE_START_UP "start-up"

/* Starts MPI, runs the deck `words[0]` with the overrides that follow it, and stops MPI. Every rank returns
 * the same status, and one has printed the reason. */
rp_status rp_run_deck(int word_count, char *const words[], bool resumes);
