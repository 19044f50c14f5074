/* arithmetic.h: the floating-point arithmetic that the program relies on. */
#pragma once

/* Makes this thread, and every thread that it starts later, take numbers below 1e-308 for zero. The tail of a
 * laser pulse is full of them, and they slow Intel's cores down. */
void rp_flush_subnormals(void);

/* Tests the arithmetic as it was compiled. Returns what is wrong with it, as a clause, or NULL. */
const char *rp_arithmetic_fault(void);
