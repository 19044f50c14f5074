/* test_deck.c: the syntax of decks, their files, and the readers of values. */
#include "deck_fixture.h"

enum { COUNT, LIST, TITLE, FLAG, METHOD, STEPS };
static const rp_key keys[] = {
    [COUNT] = {"a.count", RP_KEY_INTEGER, .default_value = "7", .range = RP_BETWEEN(0, 100),
               .help = "A count."},
    [LIST] = {"a.list", RP_KEY_REALS, .help = "A list."},
    [TITLE] = {"title", RP_KEY_TEXT, .help = "A text."},
    [FLAG] = {"a.flag", RP_KEY_SWITCH, .default_value = "1", .help = "A switch."},
    [METHOD] = {"a.method", RP_KEY_CHOICE, .default_value = "slow", .choices = "very-fast|quick slow",
                .unsupported = "magic", .help = "A choice."},
    [STEPS] = {"a.steps", RP_KEY_INTERVALS, .help = "Some steps."},
};

/* Destroys the deck, which must set the count to 4 and the list to 1, 2, 3. */
static void check_deck(rp_deck *deck)
{
    int count = 0;
    const double *list = rp_deck_list(deck, &keys[LIST], NULL, &count);
    CU_ASSERT_EQUAL(rp_deck_integer(deck, &keys[COUNT], NULL), 4);
    CU_ASSERT(count == 3 && list[0] == 1.0 && list[1] == 2.0 && list[2] == 3.0);
    CU_ASSERT(has_errors(deck, 0));
    rp_deck_destroy(deck);
}

static void test_syntax(void)
{
    static const char *const decks[] = {
        "a.count = 4\na.list = 1 2 3\n",
        "a.count=4 a.list=1 2 3",
        "a.count = 9 # first\n\na.count = 2 + 2#last\na.list = 1 \"1 + 1\" max(1, 3)",
        "a.count = 3.6\na.list = 1 \\\n 2\\ # more\n 3",
        "a.count = \"\"\"2\n*2\"\"\"\na.list = \"0 +\n1\" (1 +\n1) 3",
        "[a]\ncount = 4\n[ a ] # again\nlist = [1, 1 + 1, # two\n \"3\"]",
        "[b]\n[]\na.count = 2*(3>=2)+2*(1==1)\na.list = 1 2 3",
        "a.count = 4 a.list = 1 2 c my_constants.c = 3 c = 8\nUNSET = c",
    };
    for (int i = 0; i < RP_LENGTH(decks); i++)
        check_deck(deck_of(decks[i]));
}

static void test_files_as_people_save_them(void)
{
    static const char *const decks[] = {
        "\357\273\277a.count = 4\r\na.list = 1 2 \\\r\n3\r\n",
        "a.count = 4\ra.list = 1 2 3\r",
        "\ta.count\t=\t4\t\n\f\na.list\302\240=\302\2401 2 3  ",
        "# 5 \302\265m, \"caf\351\na.count = 4 # \342\211\210 4\na.list = 1 2 3 # no final newline",
    };
    for (int i = 0; i < RP_LENGTH(decks); i++)
        check_deck(deck_of(decks[i]));
}

static void test_overrides_come_last(void)
{
    check_deck(deck_with_overrides("[a]\ncount = 1", 2, (const char *[]){"a.count=2 + 2", "a.list=1 2 3"}));
    check_deck(deck_with_overrides("", 6, (const char *[]){"a.list=1", "2", "3", "a.count", "=", "4"}));

    rp_deck *deck = deck_with_overrides("a.count = 1", 1, (const char *[]){"a.count=x1"});
    CU_ASSERT_EQUAL(rp_deck_integer(deck, &keys[COUNT], NULL), 7);
    CU_ASSERT(has_only_error(deck, "command line: a.count: unknown name x1"));
    rp_deck_destroy(deck);
}

static void test_includes(void)
{
    const char *inner = "a.list = 1 2 3\n[a]\ncount = 9";
    char *path = file_with(inner, strlen(inner));
    /* By its whole path, and by its name beside the deck. */
    const char *names[2] = {path, strrchr(path, '/') + 1};
    for (int i = 0; i < 2; i++) {
        char *text = rp_format("[b]\nFILE = \"%s\"\n[a]\ncount = 4", names[i]);
        rp_deck *deck = deck_of(text);
        char *where = rp_format("%s:1: a.list", path);
        CU_ASSERT_STRING_EQUAL(rp_deck_where(deck, &keys[LIST], NULL), where);
        check_deck(deck);
        free(where);
        free(text);
    }
    remove_file(path);
}

/* Destroys the deck. That the list is required must add no error. */
static void check_refusal(rp_deck *deck, const char *wanted)
{
    double list[3];
    rp_deck_reals(deck, &keys[LIST], NULL, 3, list);
    CU_ASSERT(has_only_error(deck, wanted));
    rp_deck_destroy(deck);
}

static void test_errors_of_syntax_come_alone(void)
{
    check_refusal(deck_of("\na.list 1 2 3"), ":2: expected KEY = VALUE at 'a.list 1 2 3'");
    check_refusal(deck_of("a.list = 1 2\n 3"), "only after a \\");
    check_refusal(deck_of("a.list =\n 1 2 3"), "a.list: has no value");
    check_refusal(deck_of("title = \"open\na.list = 1 2 3"), ":1: title: its quote is never closed");
    check_refusal(deck_of("a.list = [1, 2"), "its [ is never closed");
    check_refusal(deck_of("title = \"a\nb\"\na.list = 1 2"), ":3: a.list: needs 3 values, but has 2");
    check_refusal(deck_of("a.list = 1 2 * 3"), "spaces separate the values of a list");
    check_refusal(deck_of(""), "a.list: is required");
}

static void check_file_refusal(const char *bytes, size_t size, const char *wanted)
{
    char *path = file_with(bytes, size);
    check_refusal(rp_deck_read(path, NULL, 0, NULL), wanted);
    remove_file(path);
}

static void test_files_that_are_no_decks(void)
{
    check_refusal(rp_deck_read("no such deck", NULL, 0, NULL), "no such deck: cannot read the deck");
    check_refusal(rp_deck_read(".", NULL, 0, NULL), "it is a directory");
    check_refusal(rp_deck_read("/dev/zero", NULL, 0, NULL), "not a regular file");
    check_refusal(deck_of("FILE = missing"), ":1: FILE: cannot include 'missing'");
    check_file_refusal("\377\376a\0=\0", 6, "it is UTF-16");
    check_file_refusal("\211HDF\r\n\032\n\0", 9, "it is binary");
}

/* Files that each include the next `times` times; with `cycle`, the last includes the first. */
static void check_includes(int depth, int times, bool cycle, const char *wanted)
{
    char *paths[32];
    for (int i = 0; i < depth; i++)
        paths[i] = file_with("", 0);
    for (int i = 0; i < depth - !cycle; i++) {
        FILE *file = fopen(paths[i], "w");
        for (int n = 0; n < times; n++)
            fprintf(file, "FILE = \"%s\"\n", paths[(i + 1) % depth]);
        fclose(file);
    }
    check_refusal(rp_deck_read(paths[0], NULL, 0, NULL), wanted);
    for (int i = 0; i < depth; i++)
        remove_file(paths[i]);
}

static void check_long_refusal(char *text, const char *wanted)
{
    check_refusal(deck_of(text), wanted);
    free(text);
}

static void test_limits(void)
{
    check_includes(3, 1, true, "it includes itself");
    check_includes(RP_MAX_INCLUDE_DEPTH + 1, 1, false, "a.list: is required");
    check_includes(RP_MAX_INCLUDE_DEPTH + 2, 1, false, "deeper than the limit of 16");
    check_includes(16, 10, false, "limit of 1000 includes");
    check_long_refusal(repeated("", "# 32 bytes, with the line's end\n", RP_MAX_DECK_BYTES / 32, "#"),
                       "limit of 16 MiB");
    check_long_refusal(repeated("", "k%d=1\n", RP_MAX_DECK_KEYS + 1, ""), "limit of 100000 keys");
    check_long_refusal(repeated("a.list = 1 2 3\n", "k", 256, "=1"), "limit of 255 characters");
}

static void test_texts_switches_and_choices(void)
{
    rp_deck *deck = deck_of("title = \"A # b = c\" d\na.flag = False\na.method = Very_Fast");
    CU_ASSERT_STRING_EQUAL(rp_deck_text(deck, &keys[TITLE], NULL), "A # b = c d");
    CU_ASSERT_FALSE(rp_deck_switch(deck, &keys[FLAG], NULL));
    CU_ASSERT_EQUAL(rp_deck_choice(deck, &keys[METHOD], NULL), 0);
    rp_deck_destroy(deck);

    deck = deck_of("a.method = default");
    CU_ASSERT_EQUAL(rp_deck_choice(deck, &keys[METHOD], NULL), 1);
    CU_ASSERT_TRUE(rp_deck_switch(deck, &keys[FLAG], NULL));
    CU_ASSERT(has_errors(deck, 0));
    rp_deck_destroy(deck);
}

static void test_all_errors_come_in_one_go(void)
{
    rp_deck *deck = deck_of("a.count = 101\na.flag = yes\na.method = qiuck");
    CU_ASSERT_EQUAL(rp_deck_choice(deck, &keys[METHOD], NULL), 1);
    CU_ASSERT_TRUE(rp_deck_switch(deck, &keys[FLAG], NULL));
    CU_ASSERT_EQUAL(rp_deck_integer(deck, &keys[COUNT], NULL), 7);
    rp_deck_refuse(deck, &keys[COUNT], NULL, "follows from the first error");
    CU_ASSERT(has_errors(deck, 3));
    CU_ASSERT(prints(deck, rp_deck_print_errors, ":1: a.count: must be from 0 to 100, not 101\n"));
    CU_ASSERT(prints(deck, rp_deck_print_errors, ":2: a.flag: must be 0, 1, false or true, not 'yes'\n"));
    CU_ASSERT(
        prints(deck, rp_deck_print_errors, ":3: a.method: unknown value 'qiuck'; did you mean quick?\n"));
    rp_deck_destroy(deck);
}

/* `due` marks the steps from 0 on with an x. */
static void check_intervals(const char *text, const char *due)
{
    char *source = rp_format("my_constants.n = 3\na.steps = %s", text);
    rp_deck *deck = deck_of(source);
    const rp_intervals intervals = rp_deck_intervals(deck, &keys[STEPS], NULL);
    CU_ASSERT(has_errors(deck, 0));
    for (int step = 0; due[step]; step++)
        CU_ASSERT_EQUAL(rp_intervals_contain(&intervals, step), due[step] == 'x');
    rp_deck_destroy(deck);
    free(source);
}

static void test_intervals(void)
{
    check_intervals("n", "x..x..x..x");
    check_intervals("0", "..........");
    check_intervals("-1", "..........");
    check_intervals("2:4", "..xxx.....");
    check_intervals("1:7:n", ".x..x..x...");
    check_intervals(":1, 8:", "xx......xx");
    check_intervals("::5 , n+1 : max(2, 4)", "x...xx....");

    rp_deck *deck = deck_of("a.steps = 1:2:3:4");
    CU_ASSERT_EQUAL(rp_deck_intervals(deck, &keys[STEPS], NULL).count, 0);
    CU_ASSERT(has_only_error(deck, "at most three parts"));
    rp_deck_destroy(deck);
}

const rp_test rp_tests[] = {
    RP_TEST(test_syntax),
    RP_TEST(test_files_as_people_save_them),
    RP_TEST(test_overrides_come_last),
    RP_TEST(test_includes),
    RP_TEST(test_errors_of_syntax_come_alone),
    RP_TEST(test_files_that_are_no_decks),
    RP_TEST(test_limits),
    RP_TEST(test_texts_switches_and_choices),
    RP_TEST(test_all_errors_come_in_one_go),
    RP_TEST(test_intervals),
    {0},
};
