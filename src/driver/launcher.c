/* launcher.c: what mpirun or srun tells a process. */
#include "launcher.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int rp_launcher_rank(void)
{
    const char *rank = getenv("PMIX_RANK");
    if (!rank)
        rank = getenv("PMI_RANK");
    return rank ? (int)strtol(rank, NULL, 10) : -1;
}

enum { NAME_SIZE = 64 };

static void name_output_of(pid_t process, char name[NAME_SIZE])
{
    char link[NAME_SIZE];
    snprintf(link, sizeof link, "/proc/%d/fd/1", (int)process);
    const ssize_t length = readlink(link, name, NAME_SIZE - 1);
    name[length > 0 ? length : 0] = '\0';
}

/* mpirun gives each rank a pseudo-terminal even in a batch job, so it is mpirun's own output that counts. */
static bool launcher_has_terminal(void)
{
    char ours[NAME_SIZE], parents[NAME_SIZE];
    name_output_of(getpid(), ours);
    name_output_of(getppid(), parents);
    return strstr(parents, "/dev/pts/") == parents && strcmp(parents, ours) != 0;
}

bool rp_launcher_shows_terminal(void)
{
    const char *kind = getenv("TERM");
    if (!isatty(STDOUT_FILENO) || (kind && strcmp(kind, "dumb") == 0))
        return false;
    return rp_launcher_rank() < 0 || launcher_has_terminal();
}
