/* diagnostic.h: what all kinds of diagnostic have in common. Each kind has a folder, with a descriptor for
 * its single diagnostics and a module for its keys, its state and its hooks. */
#pragma once
#include "diagnostics.h"

#include "rapidity/physics/pic/survey.h"

/* `self` is the kind's own configuration of one diagnostic, whose first member is an rp_diagnostic. */
typedef struct {
    size_t size; /* of that configuration, which starts zeroed */
    void (*configure)(void *self, rp_config_reader *reader);
    void (*note)(const void *self, const rp_config_reader *reader); /* may be NULL; for a valid deck */
    void (*memory)(const void *self, const rp_memory_inputs *run, rp_memory_tally *tally);
    rp_output_size (*file_size)(const void *self, const rp_memory_inputs *run);
    rp_status (*write)(const void *self, rp_plasma *plasma); /* collective */
} rp_diagnostic_kind;

extern const rp_diagnostic_kind rp_full_kind, rp_scraping_kind, rp_back_transformed_kind, rp_reduced_kind;

typedef struct {
    const rp_diagnostic_kind *kind;
    int index;         /* among the plan's outputs */
    rp_output *output; /* that entry of the plan: the name, the path and the schedule */
    const char *absolute_path;
    bool wants_other_format; /* than HDF5, which it gets all the same */
} rp_diagnostic;

/* The next diagnostic of a kind after `previous`, or the first if that is NULL. Returns NULL at the end. */
const void *rp_next_diagnostic(const rp_plasma_config *config, const rp_diagnostic_kind *kind,
                               const void *previous);
/* NOLINTBEGIN(bugprone-macro-parentheses): the first two arguments make a declaration. */
#define RP_EACH_DIAGNOSTIC(type, each, config, kind)                                                         \
    for (const type *each = rp_next_diagnostic(config, kind, NULL); each;                                    \
         each = rp_next_diagnostic(config, kind, each))
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct {
    int count;
    rp_diagnostic **items; /* in the order of the plan's outputs */
    bool synchronises_momenta;
    const char *author; /* or NULL */
} rp_diagnostics_config;

const rp_diagnostics_config *rp_diagnostics_of(const rp_plasma_config *config);

extern const rp_key rp_diagnostic_type_key; /* <diag>.diag_type */
/* Sets the output's path, and refuses `key` if another output is in its way. */
void rp_set_output_path(const rp_config_reader *reader, rp_diagnostic *diagnostic, const char *path,
                        const rp_key *key);
/* Returns the index of the species that a `word` of the key names. Refuses the key, and returns -1, if there
 * is none. */
int rp_find_output_species(const rp_config_reader *reader, const rp_key *key, const char *prefix,
                           const char *word);

/* survey.c. Not collective. */
void rp_run_survey(const rp_plasma *plasma, int species, const rp_kick *kick, const rp_survey *survey);

/* reduced/shared_pass.c. These two are collective, and see the momenta after rp_output_kick. They share their
 * pass over the species with the tables of the step. The first adds this rank's particles to the moments'
 * fields, and the second fails if a momentum is not finite. */
void rp_deposit_shown_moments(const rp_plasma *plasma, int species, const rp_moment *moments, int count);
RP_MUST_CHECK rp_status rp_check_shown_species(const rp_plasma *plasma, int species);

/* A component of rp_gather_fields, which are the E and B that output shows. */
static inline rp_component rp_shown_component(const rp_plasma *plasma, int c)
{
    return (rp_component){rp_component_of(plasma, rp_gather_fields(plasma), c),
                          rp_gather_staggering(plasma, c)};
}
