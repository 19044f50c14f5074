/* compile.h: from the text of an expression to its code. */
#pragma once
#include "program.h"

typedef struct {
    const char *arguments; /* such as "x,y,z", ended by ) or the end of the string; NULL for none */
    /* The value of any other name that is not a local variable. */
    double (*look_up)(void *context, const char *name);
    void *context;
    int64_t *spelling_budget;
} rp_scope;

/* Replaces the program's code. Returns NULL, or what is wrong with the text; free that. */
char *rp_compile(const char *text, const rp_scope *scope, rp_program *program);

/* The length of the name with which `text` starts, or 0. */
size_t rp_name_length(const char *text);
