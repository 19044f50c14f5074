/* client.h: what the tests of the library share. They use nothing of the product but rapidity.h. */
#pragma once
#include "unit.h"

#include <rapidity.h>

/* Starts MPI if need be, and returns this process's rank in MPI_COMM_WORLD. */
int world_rank(void);

/* Fails the test, with the library's message, unless a call has succeeded. */
#define SUCCEEDS(simulation, call) CU_ASSERT_FATAL(has_succeeded((simulation), (call)))
bool has_succeeded(const rp_simulation *simulation, rp_result result);

/* Fails the test unless a call gives that result, with `words` in its message. */
#define FAILS(simulation, call, expected, words)                                                             \
    CU_ASSERT(has_failed((simulation), (call), (expected), (words)))
bool has_failed(const rp_simulation *simulation, rp_result result, rp_result expected, const char *words);
