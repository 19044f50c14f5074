/* unit.h: each test_*.c lists its cases in rp_tests, and unit.c runs them. */
#pragma once
#include <CUnit/CUnit.h>
#include <stdint.h>

typedef struct {
    const char *name;
    void (*run)(void);
} rp_test;

/* clang-format off */
#define RP_TEST(function) {#function, function}
/* clang-format on */

/* The value of RAPIDITY_TEST_SEED, by default 1. */
uint64_t rp_test_seed(void);

extern const rp_test rp_tests[]; /* ends with {0} */
