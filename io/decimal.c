/* decimal.c: the digits come from one product in long double. The C library's exact arithmetic takes over
 * where the rounding error of that product could change them. */
#include "decimal.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PRECISION = 16, ROUNDINGS = 20 };

/* Each of the nine factors and each product rounds once at most. */
static long double times_power_of_ten(long double value, int exponent)
{
    static const long double squares[] = {1e1L, 1e2L, 1e4L, 1e8L, 1e16L, 1e32L, 1e64L, 1e128L, 1e256L};
    long double power = 1.0L;
    for (unsigned bits = (unsigned)abs(exponent); bits; bits &= bits - 1)
        power *= squares[__builtin_ctz(bits)];
    return exponent < 0 ? value / power : value * power;
}

/* Finds the precision + 1 digits of a positive normal number. Returns 0 if they are in doubt. */
static int64_t find_digits(double size, int precision, int *exponent)
{
    const long double least = times_power_of_ten(1.0L, precision);
    *exponent = (int)floor(ilogb(size) * M_LOG10E * M_LN2);
    long double scaled = times_power_of_ten(size, precision - *exponent);
    if (scaled >= 10.0L * least) {
        scaled /= 10.0L;
        ++*exponent;
    }
    const int64_t digits = llrintl(scaled);
    if (!(0.5L - fabsl(scaled - (long double)digits) > 0.5L * ROUNDINGS * LDBL_EPSILON * scaled))
        return 0;
    if ((long double)digits < 10.0L * least)
        return digits;
    ++*exponent;
    return digits / 10;
}

static char *print_digits(char *text, int count, uint64_t digits)
{
    for (int place = count - 1; place >= 0; place--, digits /= 10)
        text[place] = (char)('0' + digits % 10);
    return text + count;
}

char *rp_print_real(char *text, int precision, double value)
{
    uint64_t bits = 0; /* a comparison may take a tiny number for 0 */
    memcpy(&bits, &value, sizeof bits);
    int exponent = 0;
    const int64_t digits =
        isnormal(value) && precision <= MOST_PRECISION ? find_digits(fabs(value), precision, &exponent) : 0;
    if (precision == 0 || (digits == 0 && bits != 0))
        return text + snprintf(text, (size_t)precision + RP_DECIMAL_OVERHEAD, "%.*e", precision, value);
    if (value < 0.0)
        *text++ = '-';
    char *end = print_digits(text + 1, precision + 1, digits);
    text[0] = text[1];
    text[1] = '.';
    *end++ = 'e';
    *end++ = exponent < 0 ? '-' : '+';
    end = print_digits(end, abs(exponent) < 100 ? 2 : 3, abs(exponent));
    *end = '\0';
    return end;
}
