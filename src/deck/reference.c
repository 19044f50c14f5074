/* reference.c: the key reference, as a Markdown page. */
#include "catalogue.h"

#include <string.h>

static const char *const type_names[] = {
    [RP_KEY_REAL] = "number",       [RP_KEY_INTEGER] = "integer",     [RP_KEY_SWITCH] = "0 or 1",
    [RP_KEY_CHOICE] = "choice",     [RP_KEY_TEXT] = "text",           [RP_KEY_REALS] = "numbers",
    [RP_KEY_INTEGERS] = "integers", [RP_KEY_CHOICES] = "choices",     [RP_KEY_NAMES] = "names",
    [RP_KEY_FUNCTION] = "function", [RP_KEY_INTERVALS] = "intervals",
};

static void print_choices(const char *label, const char *choices, FILE *stream)
{
    if (!choices)
        return;
    RP_SCOPED char *text = rp_choices_text(choices, "`");
    fprintf(stream, " %s: %s.", label, text);
}

static void print_default(const rp_key *key, FILE *stream)
{
    const char *safe = key->safe_default ? key->safe_default : key->default_value;
    const char *warpx = key->warpx_default ? key->warpx_default : key->default_value;
    if (safe)
        fprintf(stream, "`%s`%s", safe,
                key->safe_default && key->reason ? " [where needed](defaults.md)" : "");
    if (warpx && warpx != safe)
        fprintf(stream, "; WarpX's is `%s`", warpx);
}

static void print_key(const rp_key *key, FILE *stream)
{
    RP_SCOPED char *range = rp_range_text(key->range);
    fprintf(stream, "| `%s` | %s%s%s | %s | ", key->name, type_names[key->type], *range ? ", " : "", range,
            key->unit ? key->unit : "");
    print_default(key, stream);
    const size_t length = strlen(key->help);
    fprintf(stream, " | %s%s", key->help, length > 0 && key->help[length - 1] != '.' ? "." : "");
    print_choices("Values", key->choices, stream);
    print_choices("Not implemented", key->unsupported, stream);
    fputs(" |\n", stream);
}

static void print_patterns(const rp_catalogue *catalogue, bool switches, FILE *stream)
{
    const char *separator = " ";
    for (int64_t i = 0; i < catalogue->count; i++) {
        const rp_known_key *known = &catalogue->keys[i];
        if ((known->role == RP_SWITCH) != switches)
            continue;
        fprintf(stream, "%s`%s`", separator, known->pattern);
        if (switches && known->values)
            fprintf(stream, " (%.*s)", (int)strcspn(known->values, " "), known->values);
        separator = ", ";
    }
    fputs(" |", stream);
}

static void print_features(const rp_key_table *table, FILE *stream)
{
    bool any_switch = false;
    for (int i = 0; i < table->feature_count; i++)
        any_switch = any_switch || table->features[i].switches;
    fputs(any_switch
              ? "| Feature | Refused (unless it has this value) | Accepted without effect |\n|---|---|---|\n"
              : "| Subject | Accepted without effect |\n|---|---|\n",
          stream);
    for (int i = 0; i < table->feature_count; i++) {
        rp_catalogue catalogue = {0};
        rp_catalogue_add_feature(&catalogue, &table->features[i]);
        fprintf(stream, "| %s |", table->features[i].name);
        if (any_switch)
            print_patterns(&catalogue, true, stream);
        print_patterns(&catalogue, false, stream);
        fputc('\n', stream);
        rp_catalogue_release(&catalogue);
    }
}

void rp_keys_print(const rp_key_table *const tables[], FILE *stream)
{
    fputs("# Deck keys\n\n"
          "This page is the output of `rapidity --keys`. [Decks](decks.md) has the syntax and the "
          "expressions.\n"
          "A part such as `<species>` stands for a name from the matching list. A list per axis runs over\n"
          "(x, y, z) in 3D, (x, z) in 2D and (z) in 1D.\n",
          stream);
    for (const rp_key_table *const *table = tables; *table; table++) {
        if ((*table)->title)
            fprintf(stream, "\n## %s\n\n", (*table)->title);
        if ((*table)->other_prefix)
            fprintf(stream, "Each of these may also start with `%s`.\n\n", (*table)->other_prefix);
        if ((*table)->title && (*table)->count > 0)
            fputs("| Key | Type | Unit | Default | Meaning |\n|---|---|---|---|---|\n", stream);
        for (int i = 0; i < (*table)->count; i++)
            print_key(&(*table)->keys[i], stream);
        if ((*table)->feature_count > 0)
            print_features(*table, stream);
    }
}
