/* unit.c: the main function of every CUnit program. */
#include "unit.h"

#include <CUnit/Basic.h>
#include <stdlib.h>

uint64_t rp_test_seed(void)
{
    const char *text = getenv("RAPIDITY_TEST_SEED");
    return text ? strtoull(text, NULL, 10) : 1;
}

int main(int argc, char **argv)
{
    (void)argc;
    if (CU_initialize_registry() != CUE_SUCCESS)
        return 1;
    CU_pSuite suite = CU_add_suite(argv[0], NULL, NULL);
    for (const rp_test *test = rp_tests; test->name; test++)
        CU_add_test(suite, test->name, test->run);
    CU_basic_set_mode(CU_BRM_VERBOSE);
    CU_basic_run_tests();
    const int failed = CU_get_number_of_failures() > 0 || CU_get_number_of_asserts() == 0;
    CU_cleanup_registry();
    return failed;
}
