#include "app/core/verdict/conclusions.h"

#include "data/base/memory.h"

void conclusions_destroy(Conclusions *conclusions) {
    memory_free(conclusions->permutations.statistics);
    memory_free(conclusions->walk.folds);
    conclusions->permutations.statistics = NULL;
    conclusions->walk.folds = NULL;
}
