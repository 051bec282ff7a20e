#include "gpu/step_times.h"
#include "tests/support/check.h"

static void steps_that_run_side_by_side_count_once(void **state) {
    (void)state;
    step_times_add(ADD_UP, 0, 100); /* before they are wanted */
    step_times_start();
    step_times_add(SCORE_SIGNALS, 4, 7);
    step_times_add(SCORE_SIGNALS, 1, 5);
    step_times_add(SCORE_SIGNALS, 2, 3);
    step_times_add(ADD_UP, 6, 8);
    step_times_add(ADD_UP, 10, 11);
    StepTimes times = step_times_end();
    assert_near(times.in_step[SCORE_SIGNALS], 6, 0);
    assert_near(times.in_step[ADD_UP], 3, 0);
    assert_near(times.in_step[FILL_PANEL], 0, 0);
    assert_near(times.in_any, 8, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(steps_that_run_side_by_side_count_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
