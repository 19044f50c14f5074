/* keys.h: reading the PML's keys. */
#pragma once
#include "pml.h"

extern const rp_key_table rp_pml_keys;
void rp_read_pml(rp_config_reader *reader);
void rp_read_pml_cleaning(rp_config_reader *reader);
void rp_note_pml_differences(rp_config_reader *reader);
