/* A network's id follows from its place in the search, so it is the same however its run was stopped and resumed. */
#pragma once

#include "app/core/search/search.h"
#include "storage/generations.h"

static inline int64_t network_id_of(const SearchSettings *settings, IslandKey key, uint32_t member) {
    int64_t islands_before = (int64_t)(key.generation - 1) * settings->islands + key.island;
    return key.run_id * NETWORKS_A_RUN + islands_before * settings->evolution.population + member;
}
