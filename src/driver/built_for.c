/* built_for.c: compiled with the tuned flags, to record them. */
#include "built_for.h"

#define QUOTE(text) #text
#define EXPANSION(name, macro) QUOTE(macro),

const char *const rp_built_for[] = {RP_CPU_EXTENSIONS(EXPANSION)};
