/* dying.h: lets the owner of the process decide how rp_die ends it. */
#pragma once

/* Replaces what rp_die does with its message, which is to print it and exit. NULL restores that. */
void rp_on_die(void (*handler)(const char *message));
