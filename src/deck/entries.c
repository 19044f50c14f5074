/* entries.c: what a deck holds, and finding it by name. */
#include "entries.h"

#include <stdlib.h>
#include <string.h>

void rp_deck_destroy(rp_deck *deck)
{
    if (!deck)
        return;
    for (int64_t i = 0; i < deck->entries.count; i++)
        free(((rp_entry *)deck->entries.items[i].object)->items.text);
    rp_index_release(&deck->entries);
    rp_index_release(&deck->prefixes);
    rp_index_release(&deck->saved_settings);
    free(deck->inputs);
    free(deck->notes.characters);
    free(deck->departures.characters);
    rp_pool_release(&deck->pool);
    free(deck);
}

void *rp_deck_keep(rp_deck *deck, void *memory)
{
    return rp_keep(&deck->pool, memory);
}

void *rp_deck_array(rp_deck *deck, int64_t count, size_t size)
{
    return rp_allocate_in(&deck->pool, count, size);
}

void rp_items_append(rp_items *items, const char *text, size_t length)
{
    items->text = rp_reserve(items->text, &items->capacity, items->size + (int64_t)length, 1);
    memcpy(items->text + items->size, text, length);
    items->size += (int64_t)length;
}

void rp_items_finish(rp_items *items)
{
    rp_items_append(items, "", 1);
    items->count++;
}

const char *rp_item_after(const char *item)
{
    return item + strlen(item) + 1;
}

char *rp_items_join(const rp_items *items)
{
    char *joined = rp_allocate(items->size + 1, 1);
    for (int64_t at = 0; at < items->size - 1; at++)
        joined[at] = (char)(items->text[at] ? items->text[at] : ' ');
    return joined;
}

rp_entry *rp_deck_find(const rp_deck *deck, const char *name)
{
    rp_entry *entry = rp_index_find(&deck->entries, name, strlen(name));
    return entry && entry->given ? entry : NULL;
}

rp_entry *rp_deck_entry(rp_deck *deck, const char *name)
{
    rp_entry *entry = rp_index_find(&deck->entries, name, strlen(name));
    if (!entry) {
        entry = rp_deck_array(deck, 1, sizeof *entry);
        entry->name = rp_deck_keep(deck, rp_format("%s", name));
        rp_index_add(&deck->entries, entry->name, entry);
    }
    return entry;
}

static char *full_name(const rp_key *key, const char *prefix)
{
    const char *open = strchr(key->name, '<'), *close = strrchr(key->name, '>');
    if (!open || !close || !prefix)
        return rp_format("%s", key->name);
    return rp_format("%.*s%s%s", (int)(open - key->name), key->name, prefix, close + 1);
}

rp_entry *rp_deck_entry_of(rp_deck *deck, const rp_key *key, const char *prefix)
{
    RP_SCOPED char *name = full_name(key, prefix);
    return rp_deck_entry(deck, name);
}

bool rp_deck_has(rp_deck *deck, const rp_key *key, const char *prefix)
{
    RP_SCOPED char *name = full_name(key, prefix);
    const rp_entry *entry = rp_index_find(&deck->entries, name, strlen(name));
    return entry && (entry->given || (entry->chosen_default && !key->default_value));
}

bool rp_deck_is_unread(rp_deck *deck, const rp_key *key, const char *prefix)
{
    RP_SCOPED char *name = full_name(key, prefix);
    const rp_entry *entry = rp_index_find(&deck->entries, name, strlen(name));
    return entry && entry->given && !entry->read;
}

void rp_deck_forget_readings(rp_deck *deck)
{
    for (int64_t i = 0; i < deck->entries.count; i++) {
        rp_entry *entry = deck->entries.items[i].object;
        entry->read = entry->idle = false;
        entry->reading = NULL;
        entry->choosing_key = NULL;
        entry->chosen_default = NULL;
    }
    rp_index_release(&deck->prefixes);
    deck->notes.length = deck->departures.length = 0;
    deck->note_count = 0;
    deck->hazards = NULL;
    deck->first_lists = NULL;
}

bool rp_deck_is_valid(rp_deck *deck, const rp_key *key, const char *prefix)
{
    const rp_entry *entry = rp_deck_entry_of(deck, key, prefix);
    return !entry->faulty && (entry->given || !deck->incomplete);
}

static rp_prefix *prefix_named(rp_deck *deck, const char *name)
{
    rp_prefix *prefix = rp_index_find(&deck->prefixes, name, strlen(name));
    if (!prefix) {
        prefix = rp_deck_array(deck, 1, sizeof *prefix);
        prefix->name = rp_deck_keep(deck, rp_format("%s", name));
        rp_index_add(&deck->prefixes, prefix->name, prefix);
    }
    return prefix;
}

void rp_deck_register_prefix(rp_deck *deck, const char *kind, const char *prefix)
{
    rp_prefix *listed = prefix_named(deck, prefix);
    const size_t used = strlen(listed->kinds);
    if (!strstr(listed->kinds, kind))
        snprintf(listed->kinds + used, sizeof listed->kinds - used, "%s", kind);
}

void rp_deck_ignore_prefix(rp_deck *deck, const char *prefix)
{
    prefix_named(deck, prefix)->is_ignored = true;
}
