/* atoms.c: links the atomic data into the program. */
#include "atoms.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the files are little-endian");
_Static_assert(sizeof rp_atoms == RP_ATOMS_BYTES, "atoms.bin has another layout");
_Static_assert(sizeof rp_shells == RP_SHELLS_BYTES, "shells.bin has another layout");

#define EMBED(symbol, path)                                                                                  \
    __asm__(".pushsection .rodata\n.balign 16\n.global " #symbol "\n" #symbol ":\n.incbin \"" path           \
            "\"\n.popsection")

EMBED(rp_atoms, RP_ATOMS_PATH);
EMBED(rp_shells, RP_SHELLS_PATH);
