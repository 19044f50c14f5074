/* arithmetic.h: the floating-point arithmetic that the program relies on. */
#pragma once

/* Tests the arithmetic as it was compiled. Returns what is wrong with it, as a clause, or NULL. */
const char *rp_arithmetic_fault(void);
