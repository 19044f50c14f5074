/* events.c: a list of the particles of a source's file, and the reading of text that its formats share. */
#include "events.h"
#include "setup.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool rp_next_event(rp_event_list *list)
{
    list->is_open = false;
    if (list->error.status != RP_OK || list->events == list->most_events)
        return false;
    list->events++;
    return true;
}

double rp_energy_of_momentum(rp_particle_kind kind, double momentum)
{
    const double mass = rp_rest_energy_MeV(kind);
    return momentum == 0.0 ? 0.0 : momentum * momentum / (hypot(momentum, mass) + mass);
}

static void place_in_world(rp_event_list *list, rp_primary *particle)
{
    const rp_primary given = *particle;
    const double size = hypot(hypot(given.direction[0], given.direction[1]), given.direction[2]);
    if (!isfinite(size) || (size == 0.0 && given.energy > 0.0))
        rp_fail(&list->error, RP_BAD_INPUT, "a particle has no direction");
    for (int i = 0; i < 3; i++) {
        particle->position[i] = list->shift[i];
        particle->direction[i] = 0.0;
        for (int axis = 0; axis < 3; axis++) {
            particle->position[i] += given.position[axis] * list->axes[axis][i];
            particle->direction[i] += given.direction[axis] / size * list->axes[axis][i];
        }
        if (!(fabs(particle->position[i]) <= RP_WORLD_SIZE))
            rp_fail(&list->error, RP_BAD_INPUT, "a particle is at %c = %g m, and the limit is %g m", "xyz"[i],
                    particle -> position[i], RP_WORLD_SIZE);
    }
}

void rp_add_particle(rp_event_list *list, rp_primary particle)
{
    rp_error *error = &list->error;
    list->particles++;
    if (!(particle.energy <= RP_MOST_ENERGY))
        rp_fail(error, RP_BAD_INPUT, "a particle has %g MeV, and the limit is %g MeV", particle.energy,
                RP_MOST_ENERGY);
    if (particle.kind == RP_PROTON && particle.energy > RP_MOST_PROTON_ENERGY)
        rp_fail(error, RP_BAD_INPUT, "a proton has %g MeV, and the models of protons hold up to %g MeV",
                particle.energy, RP_MOST_PROTON_ENERGY);
    if (!(particle.weight >= 0.0 && particle.weight < 1e100))
        rp_fail(error, RP_BAD_INPUT, "a particle has a weight of %g", particle.weight);
    place_in_world(list, &particle);
    if ((double)(list->count + list->companion_count) * sizeof particle > list->most_bytes ||
        list->count == INT32_MAX || list->companion_count == RP_MOST_COMPANIONS)
        rp_fail(error, RP_BAD_INPUT, "its particles do not fit in memory; set source.max_events");
    if (error->status != RP_OK || particle.energy < list->least_energy || particle.weight == 0.0) {
        list->left_out++;
    } else if (list->is_open) {
        rp_primary *first = &list->primaries[list->count - 1];
        particle.companion = first->companion;
        RP_APPEND(list->companions, list->companion_count, list->companion_capacity, particle);
        first->companion = (uint32_t)list->companion_count;
    } else {
        RP_APPEND(list->primaries, list->count, list->capacity, particle);
        list->is_open = true;
    }
}

void rp_add_other_particle(rp_event_list *list, const char *what, long code)
{
    list->particles++;
    list->others++;
    if (!list->skips_others)
        rp_fail(&list->error, RP_BAD_INPUT,
                "event %lld has a particle of %s %ld, which is no photon, electron, positron or muon, nor a "
                "proton of up to 250 MeV. To leave such particles out, set source.skip_other_particles = 1",
                (long long)list->events, what, code);
}

FILE *rp_open_source_file(const char *path, rp_error *error)
{
    FILE *stream = fopen(path, "rb");
    if (!stream)
        rp_fail(error, RP_BAD_INPUT, "cannot open %s: %s", path, strerror(errno));
    return stream;
}

bool rp_take_line(rp_lines *lines)
{
    if (lines->error->status != RP_OK)
        return false;
    size_t length = 0;
    int next = getc(lines->stream);
    const bool has_line = next != EOF;
    for (lines->is_cut = false; next != EOF && next != '\n' && next != '\0'; next = getc(lines->stream)) {
        lines->is_cut = length == RP_LONGEST_LINE - 1;
        if (!lines->is_cut)
            lines->text[length++] = (char)next;
    }
    while (length > 0 && strchr(" \t\r", lines->text[length - 1]))
        length--;
    lines->text[length] = '\0';
    lines->number += has_line;
    const bool is_marked = lines->number == 1 && strncmp(lines->text, "\xef\xbb\xbf", 3) == 0;
    lines->rest = lines->text + (is_marked ? 3 : 0);
    lines->rest += strspn(lines->rest, " \t");
    if (next == '\0')
        rp_fail(lines->error, RP_BAD_INPUT,
                "line %lld is not plain text; is the file compressed, or in UTF-16?", lines->number);
    if (ferror(lines->stream))
        rp_fail(lines->error, RP_BAD_INPUT, "it cannot be read: %s", strerror(errno));
    return has_line && lines->error->status == RP_OK;
}

double rp_take_number(rp_lines *lines, const char *what)
{
    char *end = NULL;
    lines->rest += strspn(lines->rest, " \t");
    const double value = strtod(lines->rest, &end);
    if (end == lines->rest || !isfinite(value) || !strchr(" \t,;]/#", *end)) {
        rp_fail(lines->error, RP_BAD_INPUT, "line %lld has '%.20s' where %s should be", lines->number,
                lines->rest, what);
        return 0.0;
    }
    lines->rest = end;
    return value;
}

int64_t rp_take_integer(rp_lines *lines, const char *what, int64_t least, int64_t most)
{
    const double value = rp_take_number(lines, what);
    if (value != floor(value) || value < (double)least || value > (double)most)
        rp_fail(lines->error, RP_BAD_INPUT,
                "line %lld has %g for %s, which must be a whole number from %lld to %lld", lines->number,
                value, what, (long long)least, (long long)most);
    return lines->error->status == RP_OK ? (int64_t)value : least;
}

bool rp_take_word(rp_lines *lines, const char *word)
{
    char *start = lines->rest + strspn(lines->rest, " \t");
    if (strncmp(start, word, strlen(word)) != 0)
        return false;
    lines->rest = start + strlen(word);
    return true;
}
