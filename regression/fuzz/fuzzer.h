/* fuzzer.h: what the fuzzers share. */
#pragma once
#include "rapidity/deck.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* libFuzzer's entry point. It returns 0. */
/* NOLINTNEXTLINE(readability-identifier-naming) */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A file in memory, which has a path. */
typedef struct {
    int descriptor;
    char path[32];
} memory_file;

static inline memory_file memory_file_with(const void *bytes, size_t size)
{
    memory_file file = {.descriptor = memfd_create("deck", 0)};
    if (file.descriptor < 0 || write(file.descriptor, bytes, size) != (ssize_t)size)
        abort();
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.descriptor);
    return file;
}

/* Messages quote the input, so they are part of what is tested. */
static inline void print_messages(const rp_deck *deck)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    rp_deck_print_errors(deck, stream);
    rp_deck_print_notes(deck, stream);
    fclose(stream);
    free(text);
}
