#include "tests/support/evaluation.h"

/* Also within the shared memory of the smallest card. */
int main(void) {
    int status = test_evaluation_on((Hardware){.backend = BACKEND_CUDA});
    return status ? status : test_evaluation_on((Hardware){.backend = BACKEND_CUDA, .shared_kibibytes = 64});
}
