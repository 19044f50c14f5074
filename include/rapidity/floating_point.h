/* floating_point.h: the floating-point mode in which the kernels run. */
#pragma once
#include <stdbool.h>

/* Makes this thread, and every thread that it starts later, take numbers below 1e-308 for zero. The tail of a
 * laser pulse is full of such numbers, and they slow Intel's cores down. */
void rp_flush_subnormals(void);

/* Whether this thread flushes subnormal numbers, rounds to the nearest number, and traps no exception. */
bool rp_has_kernel_arithmetic(void);
