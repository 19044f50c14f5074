/* floating_point.c: flush-to-zero. Linking with -ffast-math would set it too under some compilers, but for
 * the whole process, and that option would also reach the code that is optimised at link time. */
#include "rapidity/floating_point.h"

#include <fenv.h>
#include <stdint.h>

#if defined(__x86_64__)
#include <pmmintrin.h>
#define FLUSH_BITS (_MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON)
#define GET_CONTROL(control) ((control) = _mm_getcsr())
#define SET_CONTROL(control) _mm_setcsr(control)
#elif defined(__aarch64__)
#define FLUSH_BITS (UINT64_C(1) << 24)
#define GET_CONTROL(control) __asm__ volatile("mrs %0, fpcr" : "=r"(control))
#define SET_CONTROL(control) __asm__ volatile("msr fpcr, %0" : : "r"(control))
#else
#define FLUSH_BITS 0
#define GET_CONTROL(control)
#define SET_CONTROL(control) (void)(control)
#endif

void rp_flush_subnormals(void)
{
    uint64_t control = 0;
    GET_CONTROL(control);
    SET_CONTROL(control | FLUSH_BITS);
}

bool rp_has_kernel_arithmetic(void)
{
    uint64_t control = 0;
    GET_CONTROL(control);
    return (control & FLUSH_BITS) == FLUSH_BITS && fegetround() == FE_TONEAREST && fegetexcept() == 0;
}
