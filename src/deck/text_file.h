/* text_file.h: loading a deck's file as clean text. */
#pragma once
#include <stddef.h>

typedef struct {
    char *text;    /* with \n alone between lines; NULL on failure; free it */
    size_t bytes;  /* the bytes read; more than the limit if the file is too long */
    char *problem; /* the cause of a failure, but NULL for a file that is too long; free it */
} rp_text_file;

rp_text_file rp_text_file_load(const char *path, size_t limit);
/* Treats a string as if it were a file's contents. */
rp_text_file rp_text_file_of(const char *text, size_t limit);
