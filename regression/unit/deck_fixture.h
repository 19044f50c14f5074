/* deck_fixture.h: decks from text, and what they print. */
#pragma once
#include "rapidity/deck.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A new file with these bytes. Release the path with remove_file. */
static inline char *file_with(const char *bytes, size_t size)
{
    const char *folder = getenv("TMPDIR");
    char *path = rp_format("%s/deck-XXXXXX", folder ? folder : "/tmp");
    const int file = mkstemp(path);
    CU_ASSERT(file >= 0 && write(file, bytes, size) == (ssize_t)size);
    close(file);
    return path;
}

static inline void remove_file(char *path)
{
    unlink(path);
    free(path);
}

static inline rp_deck *deck_with_overrides(const char *text, int count, const char *const overrides[])
{
    char *path = file_with(text, strlen(text));
    rp_deck *deck = rp_deck_read(path, NULL, count, overrides);
    remove_file(path);
    return deck;
}

static inline rp_deck *deck_of(const char *text)
{
    return deck_with_overrides(text, 0, NULL);
}

/* The start, `count` times the part, and the end. The part may have a %d for its number, and another for
 * the next. Free it. */
static inline char *repeated(const char *start, const char *part, int count, const char *end)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    fputs(start, stream);
    for (int i = 0; i < count; i++)
        fprintf(stream, part, i, i + 1);
    fputs(end, stream);
    fclose(stream);
    return text;
}

static inline bool prints(const rp_deck *deck, void (*print)(const rp_deck *, FILE *), const char *wanted)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    print(deck, stream);
    fclose(stream);
    const bool found = strstr(text, wanted) != NULL;
    if (!found)
        fprintf(stderr, "\nwanted: %s\nprinted: %.2000s\n", wanted, text);
    free(text);
    return found;
}

static inline bool has_errors(const rp_deck *deck, int count)
{
    if (rp_deck_error_count(deck) != count)
        rp_deck_print_errors(deck, stderr);
    return rp_deck_error_count(deck) == count;
}

static inline bool has_only_error(const rp_deck *deck, const char *wanted)
{
    return prints(deck, rp_deck_print_errors, wanted) && has_errors(deck, 1);
}
