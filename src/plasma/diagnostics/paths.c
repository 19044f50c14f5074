/* paths.c: the check that no two outputs are in each other's way. */
#include "diagnostic.h"

#include "rapidity/series_keys.h"

#include <string.h>
#include <unistd.h>

/* The absolute path, without empty, . and .. parts, and with a final slash. Links are not followed, since
 * most of the path does not exist yet. */
static const char *resolve(rp_deck *deck, const char *path)
{
    RP_SCOPED char *directory = path[0] == '/' ? NULL : getcwd(NULL, 0);
    char *whole = rp_deck_keep(deck, rp_format("/%s/%s/", directory ? directory : "", path));
    char *end = whole + 1;
    for (const char *part = end; *part;) {
        const size_t length = strcspn(part, "/") + 1;
        if (strncmp(part, "../", 3) == 0) {
            if (end > whole + 1)
                end--;
            while (end[-1] != '/')
                end--;
        } else if (length > 1 && strncmp(part, "./", 2) != 0) {
            memmove(end, part, length);
            end += length;
        }
        part += length;
    }
    *end = '\0';
    return whole;
}

static bool lies_within(const char *path, const char *outer)
{
    return strncmp(path, outer, strlen(outer)) == 0;
}

/* One series may lie in the folder of another, but nothing can lie in a file. */
static bool clash(const char *path, bool is_file, const char *other, bool other_is_file)
{
    return strcmp(path, other) == 0 || (is_file && lies_within(other, path)) ||
           (other_is_file && lies_within(path, other));
}

void rp_set_output_path(const rp_config_reader *reader, rp_diagnostic *diagnostic, const char *path,
                        const rp_key *key)
{
    rp_deck *deck = reader->deck;
    rp_output *output = diagnostic->output;
    output->path = path;
    if (!rp_check_path(deck, key, output->name, path))
        return;
    const char *absolute = resolve(deck, path);
    if (clash(absolute, output->is_table, resolve(deck, "diags/status.json"), true)) {
        rp_deck_refuse(deck, key, output->name, "'%.200s' is in the way of the run's diags/status.json",
                       path);
        return;
    }
    for (int i = 0; i < diagnostic->index; i++) {
        const rp_diagnostic *other = rp_diagnostics_of(reader->config)->items[i];
        if (other->absolute_path &&
            clash(absolute, output->is_table, other->absolute_path, other->output->is_table)) {
            rp_deck_refuse(deck, key, output->name,
                           "'%.200s' clashes with the path of %s; each output needs its own", path,
                           other->output->name);
            return;
        }
    }
    diagnostic->absolute_path = absolute;
}
