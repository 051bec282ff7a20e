/* The steps of gpu/steps/, in one instruction set. */
#include "gpu/cpu/cpu_kernel.h"
#include "gpu/cpu/vectors.h"

#include "gpu/steps/book_steps.h"
#include "gpu/steps/feature_steps.h"
#include "gpu/steps/panel_steps.h"
#include "gpu/steps/risk_steps.h"

#define DEFINE_RUNNER(constant, function, Arguments)                                                       \
    __attribute__((flatten, noinline)) static void run_##function(const Arguments *arguments, size_t task, \
                                                                  char *scratch) {                         \
        function(arguments, task, scratch);                                                                \
    }
SHARED_STEPS(DEFINE_RUNNER)

void FOR_THESE_VECTORS(run_steps)(uint32_t step, const void *arguments, size_t first, size_t end, char *scratch) {
#define RUN(constant, function, Arguments) \
    case constant: run_##function(arguments, task, scratch); break;
    for (size_t task = first; task < end; task++) switch (step) {
            SHARED_STEPS(RUN)
        default: FOR_THESE_VECTORS(score_signals)(arguments, task, scratch);
        }
}
