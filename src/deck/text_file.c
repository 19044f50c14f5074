/* text_file.c: reading a deck's file within a limit, and cleaning its text. */
#include "entries.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Pipes and devices may never end, and would not give every rank the same text. */
static const char *why_unreadable(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return strerror(errno);
    if (S_ISDIR(status.st_mode))
        return "it is a directory";
    return S_ISREG(status.st_mode) ? NULL : "it is a pipe or a device, not a regular file";
}

/* A file's stated size is not to be trusted: it may still grow. */
static void read_bytes(const char *path, size_t limit, rp_text_file *file)
{
    enum { CHUNK = 4096 };
    FILE *stream = fopen(path, "rb");
    if (!stream) {
        file->problem = rp_format("%s", strerror(errno));
        return;
    }
    int64_t capacity = 0;
    for (size_t got = CHUNK; got == CHUNK && file->bytes <= limit; file->bytes += got) {
        file->text = rp_reserve(file->text, &capacity, (int64_t)file->bytes + CHUNK + 1, 1);
        got = fread(file->text + file->bytes, 1, CHUNK, stream);
        file->text[file->bytes + got] = '\0';
    }
    if (ferror(stream))
        file->problem = rp_format("%s", strerror(errno));
    fclose(stream);
}

static char *why_not_text(const char *text, size_t bytes)
{
    if (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0)
        return rp_format("it is UTF-16 text; save it as UTF-8");
    int line = 1;
    for (size_t at = 0; at < bytes; at++) {
        const unsigned char byte = (unsigned char)text[at];
        if (byte < ' ' && !isspace(byte))
            return rp_format("it is binary or UTF-16, not UTF-8 text (line %d has the byte 0x%02x)", line,
                             byte);
        line += byte == '\n';
    }
    return NULL;
}

/* Unifies line ends, drops byte-order marks, and turns the no-break spaces of pasted text into plain ones. */
static void clean(char *text)
{
    char *out = text;
    for (const char *in = text; *in; in++) {
        if (in[0] == '\xef' && in[1] == '\xbb' && in[2] == '\xbf') {
            in += 2;
        } else if (in[0] == '\xc2' && in[1] == '\xa0') {
            *out++ = ' ';
            in++;
        } else if (*in != '\r') {
            *out++ = *in;
        } else if (in[1] != '\n') {
            *out++ = '\n';
        }
    }
    *out = '\0';
}

/* Cleans the text, or drops it if it is too long or is no text. */
static rp_text_file accept_text(rp_text_file file, size_t limit)
{
    if (file.text && !file.problem)
        file.problem = why_not_text(file.text, file.bytes);
    if (file.text && !file.problem && file.bytes <= limit) {
        clean(file.text);
    } else {
        free(file.text);
        file.text = NULL;
    }
    return file;
}

rp_text_file rp_text_file_load(const char *path, size_t limit)
{
    const char *problem = why_unreadable(path);
    if (problem)
        return (rp_text_file){.problem = rp_format("%s", problem)};
    rp_text_file file = {0};
    read_bytes(path, limit, &file);
    return accept_text(file, limit);
}

rp_text_file rp_text_file_of(const char *text, size_t limit)
{
    char *copy = rp_format("%.*s", (int)limit + 1, text);
    return accept_text((rp_text_file){.text = copy, .bytes = strlen(copy)}, limit);
}
