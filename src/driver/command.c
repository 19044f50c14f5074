/* command.c: the command line. Only a run starts MPI, so the other commands work on a login node. */
#include "command.h"

#include "driver.h"
#include "rapidity/base.h"
#include "rapidity/libraries.h"

#include <errno.h>
#include <fcntl.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "Usage: [mpirun -n N | srun] rapidity DECK [key=value ...]\n"
    "\n"
    "Runs the simulation that DECK, a WarpX input file, describes. Each key=value\n"
    "overrides the deck. Results go to diags/, and earlier ones are moved aside.\n"
    "The variable RAPIDITY_OPTIONS may hold further overrides.\n"
    "\n"
    "  --resume   go on from the newest good checkpoint, if one was written\n"
    "  --check    validate DECK, and print what the run will take; write nothing\n"
    "  --ranks N  with --check: give the memory per rank for N ranks\n"
    "  --postprocess\n"
    "             work the gravitational waves' strain out anew from a run's files\n"
    "  --keys     print every key that a deck may set, as Markdown\n"
    "  --version  print the version, commit, build options and libraries\n"
    "  --help     print this\n"
    "\n"
    "Exit codes: 0 done or stopped, 1 the run failed, 2 bad input (nothing was written).\n";

typedef enum { RUN, POSTPROCESS, CHECK, KEYS, VERSION, HELP } action;

typedef struct {
    action action;
    bool resumes;
    int ranks; /* 0 if not given */
    int word_count;
    char **words; /* the deck, then the overrides */
} command;

static action action_of(const char *option, rp_error *error)
{
    static const struct {
        const char *option;
        action action;
    } options[] = {{"--postprocess", POSTPROCESS}, {"--check", CHECK}, {"--keys", KEYS},
                   {"--version", VERSION},         {"--help", HELP},   {"-h", HELP}};
    for (int i = 0; i < RP_LENGTH(options); i++)
        if (strcmp(option, options[i].option) == 0)
            return options[i].action;
    rp_fail(error, RP_BAD_INPUT, "unknown option %s. See rapidity --help.", option);
    return RUN;
}

/* A shell splits `key=-1 -2` in two, so a dash alone does not make an option of a word after the deck. */
static bool is_option(const char *word, bool after_deck)
{
    return word[0] == '-' && (!after_deck || word[1] == '-' || strcmp(word, "-h") == 0);
}

static int read_ranks(const char *text, rp_error *error)
{
    enum { MOST_RANKS = 1 << 20 };
    char *end = NULL;
    const long ranks = strtol(text, &end, 10);
    if (*end == '\0' && ranks >= 1 && ranks <= MOST_RANKS)
        return (int)ranks;
    rp_fail(error, RP_BAD_INPUT, "--ranks needs a whole number from 1 to %d, not '%s'.", MOST_RANKS, text);
    return 0;
}

/* Gathers the deck and the overrides at the start of argv. It allocates nothing, since a rank that ran out of
 * memory before MPI starts could not end the others. */
static command parse(int argc, char **argv, rp_error *error)
{
    command parsed = {.action = RUN, .words = argv + 1};
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--resume") == 0)
            parsed.resumes = true;
        else if (strncmp(argv[i], "--ranks=", strlen("--ranks=")) == 0)
            parsed.ranks = read_ranks(argv[i] + strlen("--ranks="), error);
        else if (strcmp(argv[i], "--ranks") == 0)
            parsed.ranks = read_ranks(i + 1 < argc ? argv[++i] : "", error);
        else if (is_option(argv[i], parsed.word_count > 0))
            parsed.action = (action)rp_max(parsed.action, action_of(argv[i], error));
        else
            parsed.words[parsed.word_count++] = argv[i];
    }
    if (parsed.action <= CHECK && parsed.word_count == 0)
        rp_fail(error, RP_BAD_INPUT, "no deck given. Usage: rapidity DECK [key=value ...]; see --help.");
    if (parsed.action < CHECK && parsed.ranks)
        rp_fail(error, RP_BAD_INPUT, "--ranks belongs to --check. A run gets its ranks from mpirun or srun.");
    return parsed;
}

static rp_options options_of(const command *parsed)
{
    return (rp_options){.deck_path = parsed->words[0],
                        .override_count = parsed->word_count - 1,
                        .overrides = (const char *const *)parsed->words + 1,
                        .resumes = parsed->resumes,
                        .log = stdout,
                        .errors = stderr};
}

static rp_result check_or_postprocess(const command *parsed)
{
    const rp_options options = options_of(parsed);
    const int ranks = (int)rp_max(parsed->ranks, 1), cores = omp_get_max_threads();
    const int threads = getenv("OMP_NUM_THREADS") ? cores : (int)rp_max(cores / ranks, 1);
    rp_simulation *simulation = rp_simulation_open(&options);
    const rp_result result = parsed->action == CHECK ? rp_simulation_check(simulation, ranks, threads)
                                                     : rp_simulation_postprocess(simulation);
    rp_simulation_destroy(simulation);
    return result;
}

/* Does any command but a run. Returns the exit code. */
static int answer(const command *parsed, rp_error *error)
{
    rp_result result = RP_SUCCESS;
    if (parsed->action == KEYS)
        rp_print_keys(stdout);
    else if (parsed->action == VERSION)
        rp_version_print(stdout);
    else if (parsed->action == HELP)
        fputs(help, stdout);
    else if (parsed->action == CHECK || rp_launcher_rank() <= 0)
        result = check_or_postprocess(parsed);
    if (result == RP_SUCCESS && (fflush(stdout) != 0 || ferror(stdout)))
        return (int)rp_fail(error, RP_FAILED, "cannot print: %s.", strerror(errno));
    return (int)result;
}

/* Drops all that this process prints from now on. */
static void silence(void)
{
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    close(nowhere);
}

int rp_command(int argc, char **argv)
{
    rp_error error = {0};
    const command parsed = parse(argc, argv, &error);
    rp_hdf5_start_for_good();
    if (error.status == RP_OK && parsed.action == RUN)
        return (int)rp_run_deck(options_of(&parsed));
    if (rp_launcher_rank() > 0)
        silence();
    const int code = error.status == RP_OK ? answer(&parsed, &error) : (int)error.status;
    fflush(stdout);
    if (error.status != RP_OK)
        fprintf(stderr, "rapidity: error: %s\n", error.message);
    return code;
}
