/* sources.c: any bytes as a HepMC3 file, as a phase space whose header ends at the first zero, and as a
 * spectrum of each kind. */
#include "../../src/transport/setup/events.h"
#include "../../src/transport/setup/setup.h"
#include "fuzzer.h"

static FILE *stream_of(const uint8_t *data, size_t size)
{
    return fmemopen((void *)data, size, "r");
}

static void read_particles(const uint8_t *data, size_t size, bool is_hepmc)
{
    rp_event_list list = {.least_energy = RP_LEAST_ENERGY,
                          .axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                          .most_events = INT64_MAX,
                          .most_bytes = 1e8,
                          .skips_others = true};
    const size_t text = strnlen((const char *)data, size), start = text + (text < size);
    FILE *first = stream_of(data, is_hepmc ? size : text), *second = stream_of(data + start, size - start);
    if (is_hepmc)
        rp_read_hepmc(first, &list);
    else
        rp_read_phase_space(first, second, &list);
    fclose(first);
    fclose(second);
    free(list.primaries);
    free(list.companions);
}

static void read_spectrum(const char *path, const char *kind)
{
    char *text = rp_format("source.spectrum_file = %s\nsource.spectrum_unit = MeV\nsource.spectrum_kind = %s",
                           path, kind);
    const memory_file file = memory_file_with(text, strlen(text));
    rp_deck *deck = rp_deck_read(file.path, NULL, 0, NULL);
    rp_read_spectrum_table(deck, &(rp_source_config){0});
    print_messages(deck);
    rp_deck_destroy(deck);
    close(file.descriptor);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const kinds[] = {"lines", "bins", "density"};
    read_particles(data, size, true);
    read_particles(data, size, false);
    const memory_file file = memory_file_with(data, size);
    for (int i = 0; i < RP_LENGTH(kinds); i++)
        read_spectrum(file.path, kinds[i]);
    close(file.descriptor);
    return 0;
}
