#include "data/base/parallel.h"

#include <locale.h>

bool run_in_parallel(IndexedTask task, void *context, size_t count, double bars, Error *error) {
    if (count < 2 || bars < BARS_WORTH_THREADS) {
        for (size_t i = 0; i < count; i++) TRY(task(context, i, error));
        return true;
    }
    locale_t callers = uselocale((locale_t)0);
    size_t first_failed = count;
#pragma omp parallel
    {
        locale_t own = uselocale(callers);
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < count; i++) {
            Error cause;
            if (task(context, i, &cause)) continue;
#pragma omp critical(first_failure)
            if (i < first_failed) {
                first_failed = i;
                *error = cause;
            }
        }
        uselocale(own);
    }
    return first_failed == count;
}
