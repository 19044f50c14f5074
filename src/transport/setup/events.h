/* events.h: the particles of a source's file, and the readers that fill such a list. */
#pragma once
#include "../config.h"

#include <stdio.h>

/* An event is a primary, and the chain of its companions. Release both arrays with free. */
typedef struct {
    /* The caller sets these. */
    double least_energy, axes[3][3], shift[3]; /* the file's axes and origin in the world */
    int64_t most_events;
    double most_bytes;
    bool skips_others; /* skip particles of unsupported kinds */

    rp_primary *primaries, *companions;
    int64_t count, companion_count, capacity, companion_capacity;
    int64_t events, particles, left_out, others; /* counts so far; left_out and others count particles */
    double histories;                            /* the histories that a phase space stands for, or 0 */
    bool is_open;                                /* the last primary belongs to the present event */
    rp_error error;
} rp_event_list;

/* Starts an event. Returns false after a failure, or if no more are wanted. */
bool rp_next_event(rp_event_list *list);
/* The particle is in the file's frame, and its direction need not be normalised. */
void rp_add_particle(rp_event_list *list, rp_primary particle);
/* A particle of an unsupported kind is a failure, unless the list skips such particles. */
void rp_add_other_particle(rp_event_list *list, const char *what, long code);
double rp_energy_of_momentum(rp_particle_kind kind, double momentum);

void rp_read_hepmc(FILE *stream, rp_event_list *list);
void rp_read_phase_space(FILE *header, FILE *records, rp_event_list *list);

/* A reader of text, a line at a time, which starts zeroed but for its stream and its error. A line has no
 * newline, and is cut off at this length. */
enum { RP_LONGEST_LINE = 1 << 16 };
typedef struct {
    FILE *stream;
    rp_error *error;
    long long number;
    bool is_cut;
    char *rest, text[RP_LONGEST_LINE]; /* `rest` is the part of `text` that has not been taken */
} rp_lines;

/* Returns NULL after a failure. End with fclose. */
FILE *rp_open_source_file(const char *path, rp_error *error);
/* Returns false at the end, or after a failure. */
bool rp_take_line(rp_lines *lines);
/* Takes a finite number that starts after any blanks. If there is none it fails, naming `what`, and returns
 * 0. */
double rp_take_number(rp_lines *lines, const char *what);
/* The same for a whole number from `least` to `most`. After a failure it returns `least`. */
int64_t rp_take_integer(rp_lines *lines, const char *what, int64_t least, int64_t most);
/* Takes this word or sign, if it comes next. */
bool rp_take_word(rp_lines *lines, const char *word);
