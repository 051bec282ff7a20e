/* What `backend=auto` foresees, before any GPU is started. */
#include <string.h>

#include "gpu/backend.h"
#include "tests/support/check.h"

static const WorkEstimate A_MOMENT = {1e6, 20}, HOURS = {1e14, 1e4}, TINY_LAUNCHES = {1e11, 1e9};

static void a_back_end_that_is_asked_for_is_taken(void **state) {
    (void)state;
    assert_int_equal(backend_foresee((Hardware){.backend = BACKEND_CPU}, KERNEL_ACCOUNTS, HOURS).backend, BACKEND_CPU);
    assert_int_equal(backend_foresee((Hardware){.backend = BACKEND_CUDA}, KERNEL_SIGNALS, A_MOMENT).backend,
                     BACKEND_CUDA);
}

static void only_work_that_repays_its_start_and_launches_goes_to_a_gpu(void **state) {
    (void)state;
    if (gpu_missing_from_build()) skip();
    for (Kernel kernel = 0; kernel < KERNEL_COUNT; kernel++) {
        Error error;
        BackendChoice choice;
        assert_ok(backend_choose((Hardware){0}, kernel, A_MOMENT, &choice, &error), error);
        assert_int_equal(choice.backend, BACKEND_CPU);
        assert_non_null(strstr(choice.reason, "on a GPU with its start"));
        assert_int_equal(backend_foresee((Hardware){0}, kernel, TINY_LAUNCHES).backend, BACKEND_CPU);
        assert_int_equal(backend_foresee((Hardware){0}, kernel, HOURS).backend, BACKEND_CUDA);
        assert_int_equal(backend_foresee((Hardware){0}, kernel, (WorkEstimate){0}).backend, BACKEND_CUDA);
    }
    assert_false(gpu_was_started());
}

static void with_no_gpu_auto_takes_the_cpu_and_says_why(void **state) {
    (void)state;
    Error no_gpu, error;
    BackendChoice choice;
    if (gpu_start(0, &no_gpu)) skip();
    assert_ok(backend_choose((Hardware){0}, KERNEL_SIGNALS, HOURS, &choice, &error), error);
    assert_int_equal(choice.backend, BACKEND_CPU);
    assert_ptr_equal(strstr(no_gpu.message, choice.reason), no_gpu.message);
    assert_fails_with(backend_choose((Hardware){.backend = BACKEND_CUDA}, KERNEL_SIGNALS, HOURS, &choice, &error),
                      error, "`backend=cpu` gives the same results");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_back_end_that_is_asked_for_is_taken),
        cmocka_unit_test(only_work_that_repays_its_start_and_launches_goes_to_a_gpu),
        cmocka_unit_test(with_no_gpu_auto_takes_the_cpu_and_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
