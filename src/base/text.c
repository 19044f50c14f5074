#include "rapidity/text.h"

#include <stdarg.h>
#include <stdio.h>

void rp_text_add(rp_text *text, const char *format, ...)
{
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    const int length = vsnprintf(NULL, 0, format, arguments);
    text->characters = rp_reserve(text->characters, &text->capacity, text->length + length + 1, 1);
    text->length += vsnprintf(text->characters + text->length, (size_t)length + 1, format, again);
    va_end(again);
    va_end(arguments);
}
