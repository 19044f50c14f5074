/* test_progress.c: a log gets one line for each tenth of the run. */
#include "driver/progress.h"
#include "rapidity/base.h"
#include "unit.h"

/* From step 800 on, the end recedes as fast as the run advances, which holds the run at 80%. */
static void test_an_end_that_recedes_gives_no_further_lines(void)
{
    rp_meter meter = rp_meter_start(0, false);
    int lines = 0;
    for (int64_t step = 1; step <= 2000; step++) {
        const int64_t last_step = step < 800 ? 1000 : step * 5 / 4;
        meter.shown_at = rp_now(); /* no line is due by the clock, however slow the machine */
        rp_meter_show(&meter, &(rp_progress){.step = step, .last_step = last_step, .time_unit = "s"});
        lines += meter.shown_step == step;
    }
    CU_ASSERT_EQUAL(lines, 8);
}

const rp_test rp_tests[] = {RP_TEST(test_an_end_that_recedes_gives_no_further_lines), {0}};
