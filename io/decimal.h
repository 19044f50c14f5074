/* decimal.h: a real as text, exactly as printf's "%.*e" gives it but in a fifth of the time. */
#pragma once

enum { RP_DECIMAL_OVERHEAD = 9 }; /* characters beside those after the point, the closing zero included */

/* Returns the end of the text, which takes up to precision + RP_DECIMAL_OVERHEAD characters. */
char *rp_print_real(char *text, int precision, double value);
