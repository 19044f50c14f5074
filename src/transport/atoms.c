/* atoms.c: links the atomic data into the program. */
#include "atoms.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the file is little-endian");
_Static_assert(sizeof rp_atoms == RP_ATOMS_BYTES, "the file has another layout");

__asm__(".pushsection .rodata\n.balign 16\n.global rp_atoms\nrp_atoms:\n.incbin \"" RP_ATOMS_PATH
        "\"\n.popsection");
