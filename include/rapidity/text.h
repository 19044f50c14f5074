/* text.h: a string that grows. */
#pragma once
#include "rapidity/base.h"

#include <stdarg.h>
#include <stdio.h>

/* Starts zeroed. After the first addition, `characters` is a string; release it with free. */
typedef struct {
    char *characters;
    int64_t length, capacity;
} rp_text;

RP_PRINTF(2) void rp_text_add(rp_text *text, const char *format, ...);

/* In a variadic function, prints its arguments by `format` into an array, and cuts off what does not fit. */
#define RP_PRINT_ARGUMENTS(array, format)                                                                    \
    do {                                                                                                     \
        va_list arguments;                                                                                   \
        va_start(arguments, format);                                                                         \
        vsnprintf(array, sizeof(array), format, arguments);                                                  \
        va_end(arguments);                                                                                   \
    } while (0)

/* Returns the bytes of the well-formed UTF-8 character with which the text starts, or else 0. */
int rp_utf8_length(const char *text);
