/* text.c: appending to a string that grows, and checking UTF-8. */
#include "rapidity/text.h"

#include <limits.h>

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

int rp_utf8_length(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    const int length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
        return bytes[0] < 0x80;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    return code >= least[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}
