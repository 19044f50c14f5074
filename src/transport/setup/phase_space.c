/* phase_space.c: a phase space in the IAEA's format (Capote et al., INDC(NDS)-0484, 2006): a text header, and
 * a file of records. Lengths are in cm, and energies are kinetic and in MeV. */
#include "events.h"

#include <endian.h>
#include <string.h>

/* The first seven quantities may be stored or constant. Of W only the sign is stored, in the type's sign. */
enum { X, Y, Z, U, V, W, WEIGHT, EXTRA_FLOATS, EXTRA_LONGS, CONTENTS };
enum { MOST_EXTRAS = 100, PHOTON_TYPE = 1, ELECTRON_TYPE, POSITRON_TYPE, PROTON_TYPE = 5 };

/* The blocks that are read. The others describe the machine. */
enum {
    RECORD_CONTENTS,
    RECORD_CONSTANT,
    RECORD_LENGTH,
    BYTES_ORDER,
    PARTICLES,
    HISTORIES,
    FILE_TYPE,
    BLOCKS
};
static const struct {
    const char *name;
    int least_values;
} blocks[BLOCKS] = {{"$RECORD_CONTENTS:", CONTENTS},
                    {"$RECORD_CONSTANT:", 0},
                    {"$RECORD_LENGTH:", 1},
                    {"$BYTE_ORDER:", 1},
                    {"$PARTICLES:", 1},
                    {"$ORIG_HISTORIES:", 0},
                    {"$FILE_TYPE:", 0}};

typedef struct {
    int counts[BLOCKS];
    double values[BLOCKS][CONTENTS];
} header_values;

typedef struct {
    bool is_stored[EXTRA_FLOATS], is_big_endian;
    double constants[EXTRA_FLOATS];
    size_t length;
} record_layout;

/* Blanks the comments in a line of the header. Returns whether a comment is still open at its end. */
static bool blank_comments(char *text, bool is_open)
{
    for (; *text; text++) {
        if (!is_open && strncmp(text, "//", 2) == 0) {
            *text = '\0';
            break;
        }
        if (strncmp(text, is_open ? "*/" : "/*", 2) == 0) {
            is_open = !is_open;
            *text++ = ' ';
            *text = ' ';
        } else if (is_open) {
            *text = ' ';
        }
    }
    return is_open;
}

static header_values read_header(FILE *stream, rp_error *error)
{
    header_values header = {{0}, {{0.0}}};
    rp_lines *lines = &(rp_lines){stream, .error = error};
    bool is_comment = false;
    for (int block = BLOCKS; rp_take_line(lines);) {
        is_comment = blank_comments(lines->rest, is_comment && *lines->rest != '$');
        lines->rest += strspn(lines->rest, " \t");
        if (*lines->rest == '$') {
            block = 0;
            while (block < BLOCKS && !rp_take_word(lines, blocks[block].name))
                block++;
        } else if (*lines->rest && block < BLOCKS && header.counts[block] < CONTENTS) {
            header.values[block][header.counts[block]++] = rp_take_number(lines, "a number of the header");
            if (rp_take_word(lines, ","))
                rp_fail(error, RP_BAD_INPUT, "line %lld of the header has a comma in a number",
                        lines->number);
        }
    }
    for (int block = 0; block < BLOCKS; block++)
        if (header.counts[block] < blocks[block].least_values)
            rp_fail(error, RP_BAD_INPUT, "its header lacks %s or some of its values", blocks[block].name);
    return header;
}

static record_layout layout_of(const header_values *header, rp_error *error)
{
    const double *contents = header->values[RECORD_CONTENTS], order = header->values[BYTES_ORDER][0];
    record_layout layout = {.is_big_endian = order == 4321.0, .length = 1 + sizeof(float)};
    int constants = 0;
    for (int i = 0; i < CONTENTS; i++) {
        if (contents[i] != floor(contents[i]) || contents[i] < 0.0 ||
            contents[i] > (i < EXTRA_FLOATS ? 1 : MOST_EXTRAS)) {
            rp_fail(error, RP_BAD_INPUT, "value %d of $RECORD_CONTENTS is %g", i + 1, contents[i]);
            return layout;
        }
        layout.length += i == W ? 0 : (size_t)contents[i] * sizeof(float);
        if (i < EXTRA_FLOATS) {
            layout.is_stored[i] = contents[i] == 1.0;
            layout.constants[i] = layout.is_stored[i] ? 0.0 : header->values[RECORD_CONSTANT][constants++];
        }
    }
    if (header->values[FILE_TYPE][0] != 0.0)
        rp_fail(error, RP_BAD_INPUT, "its $FILE_TYPE says that it is an event generator, not a phase space");
    if (constants > 0 && header->counts[RECORD_CONSTANT] != constants)
        rp_fail(error, RP_BAD_INPUT, "its header needs %d values in $RECORD_CONSTANT, and has %d", constants,
                header->counts[RECORD_CONSTANT]);
    if (order != 1234.0 && order != 4321.0)
        rp_fail(error, RP_BAD_INPUT, "its $BYTE_ORDER is %g, not 1234 or 4321", order);
    if (header->values[RECORD_LENGTH][0] != (double)layout.length)
        rp_fail(error, RP_BAD_INPUT, "its $RECORD_LENGTH is %g, but $RECORD_CONTENTS makes %zu bytes",
                header->values[RECORD_LENGTH][0], layout.length);
    return layout;
}

static double take_float(const record_layout *layout, const unsigned char **next)
{
    uint32_t bits = 0;
    float value = 0.0F;
    memcpy(&bits, *next, sizeof bits);
    *next += sizeof bits;
    bits = layout->is_big_endian ? be32toh(bits) : le32toh(bits);
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The energy's sign marks the first particle of a history. */
static void add_record(const record_layout *layout, const unsigned char *record, rp_event_list *list)
{
    const bool is_backward = record[0] >= 128;
    const int type = is_backward ? 256 - record[0] : record[0];
    if (type < PHOTON_TYPE || (type > POSITRON_TYPE && type != PROTON_TYPE)) {
        rp_add_other_particle(list, "IAEA type", type);
        return;
    }
    const unsigned char *next = record + 1;
    const double energy = fabs(take_float(layout, &next));
    double values[EXTRA_FLOATS];
    for (int i = 0; i < EXTRA_FLOATS; i++)
        values[i] = layout->is_stored[i] && i != W ? take_float(layout, &next) : layout->constants[i];
    if (layout->is_stored[W])
        values[W] =
            (is_backward ? -1.0 : 1.0) * sqrt(fmax(1.0 - values[U] * values[U] - values[V] * values[V], 0.0));
    rp_add_particle(list, (rp_primary){.position = {1e-2 * values[X], 1e-2 * values[Y], 1e-2 * values[Z]},
                                       .direction = {values[U], values[V], values[W]},
                                       .energy = energy,
                                       .weight = values[WEIGHT],
                                       .kind = type == PHOTON_TYPE     ? RP_PHOTON
                                               : type == ELECTRON_TYPE ? RP_ELECTRON
                                               : type == POSITRON_TYPE ? RP_POSITRON
                                                                       : RP_PROTON});
}

void rp_read_phase_space(FILE *header, FILE *records, rp_event_list *list)
{
    const header_values given = read_header(header, &list->error);
    const record_layout layout = layout_of(&given, &list->error);
    const double announced = given.values[PARTICLES][0];
    unsigned char record[1 + (CONTENTS + 2 * MOST_EXTRAS) * sizeof(float)];
    while ((double)list->events < announced && rp_next_event(list)) {
        if (fread(record, layout.length, 1, records) == 1)
            add_record(&layout, record, list);
        else
            rp_fail(&list->error, RP_BAD_INPUT,
                    "it ends after %lld of the %.0f particles that its header announces",
                    (long long)list->events - 1, announced);
    }
    if ((double)list->events >= announced && getc(records) != EOF)
        rp_fail(&list->error, RP_BAD_INPUT, "it holds more than the %.0f particles that its header announces",
                announced);
    /* A writer that does not know the histories may give -1 as an unsigned number. */
    const double histories = given.values[HISTORIES][0] < 0x1p63 ? given.values[HISTORIES][0] : 0.0;
    list->histories = histories * (double)list->events / fmax(announced, 1.0);
}
