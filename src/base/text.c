/* text.c: appending to a string that grows. */
#include "rapidity/text.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

void rp_text_add(rp_text *text, const char *format, ...)
{
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    const int length = vsnprintf(NULL, 0, format, arguments);
    if (length < 0) /* it would be longer than an int can count */
        rp_out_of_memory(INT_MAX);
    text->characters = rp_reserve(text->characters, &text->capacity, text->length + length + 1, 1);
    text->length += vsnprintf(text->characters + text->length, (size_t)length + 1, format, again);
    va_end(again);
    va_end(arguments);
}
