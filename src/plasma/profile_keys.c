/* profile_keys.c: profiles, which several topics read. */
#include "configure.h"

rp_profile rp_read_constant(rp_deck *deck, const rp_key *key, const char *prefix)
{
    return (rp_profile){.constant = rp_deck_real(deck, key, prefix), .key = rp_deck_where(deck, key, prefix)};
}

rp_profile rp_read_function(rp_deck *deck, const rp_key *key, const char *prefix)
{
    const rp_expression function = rp_deck_function(deck, key, prefix);
    const char *where = rp_deck_where(deck, key, prefix);
    if (function.length == 1 && function.code[0].source == RP_FROM_VALUE)
        return (rp_profile){.constant = function.code[0].value, .key = where};
    return (rp_profile){.function = function, .key = where};
}
