/* keys.h: what the readers of the tables' keys share. */
#pragma once
#include "config.h"
#include "plasma/configure.h"

/* The text of a function that has been read, on one line. */
const char *rp_function_label(rp_deck *deck, const rp_key *key, const char *table);

/* Also raises the configuration's probe_order. */
void rp_read_probe(rp_deck *deck, const char *table, rp_plasma_config *config, rp_probe_config *probe);
void rp_read_histogram(rp_deck *deck, const char *table, rp_reduced_config *reduced);
void rp_read_histogram_series(rp_output_reader *reader, const char *table, rp_diagnostic_config *diagnostic);
