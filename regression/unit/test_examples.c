/* test_examples.c: each deck in inputs/, with a slip in each of its words, and as other editors save it. */
#include "deck_fixture.h"
#include "rapidity/files.h"
#include "simulation/job.h"

#include <ctype.h>
#include <glob.h>
#include <unistd.h>

typedef enum { DROP, DOUBLE, SWAP, REPLACE, SLIP_KINDS } slip_kind;

typedef struct {
    uint64_t fingerprint;
    int error_count;
    char *errors; /* free it */
} verdict;

static verdict judge(const char *text)
{
    char *path = file_with(text, strlen(text));
    rp_job job = rp_job_read(&(rp_options){.deck_path = path});
    verdict result = {.error_count = rp_deck_error_count(job.deck)};
    result.fingerprint = result.error_count ? 0 : rp_job_fingerprint(&job);
    size_t size = 0;
    FILE *stream = open_memstream(&result.errors, &size);
    rp_deck_print_errors(job.deck, stream);
    fclose(stream);
    rp_job_release(&job);
    remove_file(path);
    return result;
}

static char *read_file(const char *path)
{
    char *text = NULL;
    size_t size = 0;
    FILE *file = fopen(path, "r");
    CU_ASSERT_FATAL(file && getdelim(&text, &size, '\0', file) > 0);
    fclose(file);
    return text;
}

/* A deck's name has no dot, and no capital as in README. */
static void each_example(void (*check)(const char *path, const char *text))
{
    glob_t found;
    CU_ASSERT_FATAL(glob(RP_EXAMPLES "/*/[a-z]*", GLOB_MARK, NULL, &found) == 0 && found.gl_pathc >= 10);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *name = strrchr(found.gl_pathv[i], '/') + 1;
        if (*name == '\0' || strchr(name, '.'))
            continue;
        char *text = read_file(found.gl_pathv[i]), *folder = rp_folder_of(found.gl_pathv[i]);
        CU_ASSERT(chdir(folder) == 0); /* so that a copy of the deck finds the files beside it */
        free(folder);
        if (!strstr(text, "source.file")) /* which only the run of another deck can supply */
            check(found.gl_pathv[i], text);
        free(text);
    }
    globfree(&found);
}

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* In the middle of the word. Where a slip would leave little of it or change nothing, a letter is added. */
static char *with_slip(const char *text, const char *word, int length, slip_kind kind)
{
    const char *at = word + length / 2;
    const int before = (int)(at - text);
    if (length < 4 || !isalpha((unsigned char)at[0]) || !isalpha((unsigned char)at[1]) ||
        tolower((unsigned char)at[0]) == tolower((unsigned char)at[1]))
        return rp_format("%.*sq%s", (int)(word + length - text), text, word + length);
    if (kind == SWAP)
        return rp_format("%.*s%c%c%s", before, text, at[1], at[0], at + 2);
    if (kind == DOUBLE)
        return rp_format("%.*s%c%s", before, text, at[0], at);
    return rp_format("%.*s%s%s", before, text, kind == DROP ? "" : at[0] == 'q' ? "k" : "q", at + 1);
}

/* A slip in the name of a constant or of a list's member is reported where that name is used. */
static bool defines_name(const char *line, const char *word)
{
    const char *equals = strchr(line, '=');
    if (word == line + strlen("my_constants.") &&
        strncmp(line, "my_constants.", strlen("my_constants.")) == 0)
        return true;
    const char *names = strstr(line, "names ");
    return names && names < equals && word > equals;
}

static void check_slip(const char *path, const char *text, const char *line, int number, const char *word,
                       slip_kind kind)
{
    int length = 0;
    while (is_in_word(word[length]))
        length++;
    if (length == 1 && defines_name(line, word)) /* nothing is near a single letter */
        return;
    if (strncmp(line, "volumes.file", strlen("volumes.file")) == 0 && word > strchr(line, '='))
        return;
    char *spoilt = with_slip(text, word, length, kind), *place = rp_format(":%d: ", number);
    const verdict result = judge(spoilt);
    const char *message = defines_name(line, word) ? result.errors : strstr(result.errors, place);
    const char *hint = message ? strstr(message, "did you mean") : NULL;
    const bool is_caught = hint && (defines_name(line, word) || hint < strchrnul(message, '\n'));
    if (!is_caught)
        fprintf(stderr, "\n%s:%d: slip %d in %.*s gave: %s\n", path, number, kind, length, word,
                result.errors);
    CU_ASSERT(is_caught);
    free(result.errors);
    free(place);
    free(spoilt);
}

/* Each part of a key, and each word of a value: a keyword, a constant, a function or a name. */
static void misspell_each_word(const char *path, const char *text)
{
    int number = 1, slips = 0;
    for (const char *at = text, *line = text; *at; at++) {
        if (*at == '#')
            at = strchrnul(at, '\n') - 1;
        else if (*at == '\n')
            line = at + 1, number++;
        else if (isalpha((unsigned char)*at) && (at == text || !is_in_word(at[-1])))
            check_slip(path, text, line, number, at, (slip_kind)(slips++ % SLIP_KINDS));
    }
    CU_ASSERT(slips > 20);
}

static void test_each_misspelt_word_gets_its_line_and_a_suggestion(void)
{
    each_example(misspell_each_word);
}

static void save_in_other_ways(const char *path, const char *text)
{
    static const struct {
        const char *start, *replacement;
        char replaced;
    } ways[] = {{"", "\r\n", '\n'},
                {"\xef\xbb\xbf", "\n", '\n'},
                {"\xef\xbb\xbf", "\r\n", '\n'},
                {"", "\t", ' '},
                {"", "  # \xc2\xb5m, \xcf\x89\xe2\x82\x9a \xe2\x80\x9c\xe6\xbf\x80\xe5\x85\x89\n", '\n'},
                {"", " # \xb5m in Latin-1\n", '\n'}};
    const verdict clean = judge(text);
    CU_ASSERT_EQUAL(clean.error_count, 0);
    for (int way = 0; way < RP_LENGTH(ways); way++) {
        char *saved = NULL;
        size_t size = 0;
        FILE *stream = open_memstream(&saved, &size);
        fputs(ways[way].start, stream);
        for (const char *at = text; *at; at++)
            fputs(*at == ways[way].replaced ? ways[way].replacement : (char[]){*at, '\0'}, stream);
        fclose(stream);
        const verdict result = judge(saved);
        if (result.fingerprint != clean.fingerprint)
            fprintf(stderr, "\n%s, saved in way %d: %s\n", path, way, result.errors);
        CU_ASSERT_EQUAL(result.fingerprint, clean.fingerprint);
        free(result.errors);
        free(saved);
    }
    free(clean.errors);
}

static void test_line_ends_marks_tabs_and_comments_leave_the_plan_alone(void)
{
    each_example(save_in_other_ways);
}

const rp_test rp_tests[] = {
    RP_TEST(test_each_misspelt_word_gets_its_line_and_a_suggestion),
    RP_TEST(test_line_ends_marks_tabs_and_comments_leave_the_plan_alone),
    {0},
};
