/* defaults.c: the choice between the safe defaults and WarpX's, which are two columns of the keys' tables. */
#include "entries.h"

#include <string.h>

enum { DEFAULTS, HEALTH };
enum { SAFE, WARPX };
enum { STOP, WARN };

static const rp_key keys[] = {
    [DEFAULTS] = {"rapidity.defaults", RP_KEY_CHOICE, .default_value = "safe", .choices = "safe warpx",
                  .help =
                      "`safe` departs from WarpX's defaults where those give a wrong result. `warpx` takes "
                      "WarpX's throughout, and makes an unknown key a note."},
    [HEALTH] = {"rapidity.health", RP_KEY_CHOICE, .default_value = "warn", .safe_default = "stop",
                .choices = "stop warn",
                .help = "`stop` refuses a deck that is certain to give a wrong result, and stops a run that "
                        "turns unstable. `warn` makes both into notes."},
};

const rp_key_table rp_defaults_keys = {.title = "Defaults and health",
                                       .keys = keys,
                                       .count = RP_LENGTH(keys),
                                       .may_change = true,
                                       .is_procedural = true};

static const char *warpx_default_of(const rp_key *key)
{
    return key->warpx_default ? key->warpx_default : key->default_value;
}

bool rp_deck_follows_warpx(rp_deck *deck)
{
    return rp_deck_choice(deck, &keys[DEFAULTS], NULL) == WARPX;
}

bool rp_deck_guards_health(rp_deck *deck)
{
    rp_deck_choose_default(deck, &keys[HEALTH], NULL);
    return rp_deck_choice(deck, &keys[HEALTH], NULL) == STOP;
}

/* A restart keeps the default of the checkpoint's run. If that run did not read the key, its program was
 * older than the key, and behaved as default_value does. */
const char *rp_default_to_choose(rp_deck *deck, const rp_key *key, const char *name)
{
    const rp_setting *saved = rp_index_find(&deck->saved_settings, name, strlen(name));
    if (deck->is_restarted && !(saved && saved->is_set))
        return saved ? saved->value : key->default_value;
    if (rp_deck_follows_warpx(deck))
        return warpx_default_of(key);
    return key->safe_default ? key->safe_default : key->default_value;
}

static bool is_warpx_default(rp_deck *deck, const rp_key *key, const rp_entry *entry)
{
    if (!warpx_default_of(key))
        return false;
    const rp_deck_value ours = rp_default_value(deck, key, entry->name, entry->chosen_default),
                        theirs = rp_default_value(deck, key, entry->name, warpx_default_of(key));
    for (int i = 0; i < ours.count && ours.count == theirs.count; i++)
        if (ours.numbers[i] != theirs.numbers[i])
            return false;
    return ours.count == theirs.count;
}

void rp_deck_choose_default(rp_deck *deck, const rp_key *key, const char *prefix)
{
    rp_entry *entry = rp_deck_entry_of(deck, key, prefix);
    if (entry->given || entry->choosing_key)
        return;
    entry->choosing_key = key;
    entry->chosen_default = rp_default_to_choose(deck, key, entry->name);
    if (!entry->chosen_default)
        return;
    /* Reading it puts the choice into the run's settings, and so into its checkpoints. */
    entry->reading = NULL;
    rp_deck_real(deck, key, prefix);
    if (!key->reason || is_warpx_default(deck, key, entry))
        return;
    const bool has_value = warpx_default_of(key) != NULL;
    rp_text_add(&deck->departures, "Default:   %s = %s, unlike WarpX, because %s. To undo it, set %s = %s.\n",
                entry->name, entry->chosen_default, key->reason,
                has_value ? entry->name : keys[DEFAULTS].name, has_value ? warpx_default_of(key) : "warpx");
}
