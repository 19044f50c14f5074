/* text.h: a string that grows. */
#pragma once
#include "rapidity/base.h"

/* Starts zeroed. After the first addition, `characters` is a string; release it with free. */
typedef struct {
    char *characters;
    int64_t length, capacity;
} rp_text;

RP_PRINTF(2) void rp_text_add(rp_text *text, const char *format, ...);
