/* command.h: the command line. */
#pragma once

/* Does what the arguments ask, and returns the exit code. */
int rp_command(int argc, char **argv);
