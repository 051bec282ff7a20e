/* Any bytes must be refused with a message, or restore a search that steps and saves a checkpoint that restores.
 * The same bytes are also inherited by a search of another size and shape. It needs no seeds. */
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "app/core/search/search.h"
#include "data/base/memory.h"

enum { BAR_COUNT = 24, FEATURE_COUNT = 3 };

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

static void require(bool condition) {
    if (!condition) abort();
}

static const TrialMarket *saw_market(void) {
    static int64_t time[BAR_COUNT];
    static double price[BAR_COUNT];
    static float features[FEATURE_COUNT * BAR_COUNT];
    static TrialMarket market = {.train = {4, 14}, .validation = {18, 6}};
    for (int i = 0; i < BAR_COUNT; i++) time[i] = i * INT64_C(86400000000), price[i] = 100 + i % 7;
    for (int i = 0; i < FEATURE_COUNT * BAR_COUNT; i++) features[i] = (float)(i % 5 - 2);
    market.history = (History){.bar_count = BAR_COUNT, .time = time, .features = features};
    market.history.open = market.history.high = market.history.low = market.history.close = price;
    return &market;
}

static Search *create_search(bool is_heir) {
    SearchSettings settings = {.hardware.backend = BACKEND_CPU,
                               .rules.positions = is_heir ? POSITIONS_LONG_ONLY : 0,
                               .feature_count = is_heir ? 2 : FEATURE_COUNT,
                               .window = is_heir ? 2 : 3,
                               .islands = is_heir ? 3 : 2,
                               .evolution = DEFAULT_EVOLUTION,
                               .fitness = DEFAULT_FITNESS};
    EvolutionSettings *evolution = &settings.evolution;
    evolution->population = is_heir ? 3 : 4;
    evolution->max_nodes = is_heir ? 1 : 4;
    evolution->max_connections = is_heir ? 5 : 12;
    evolution->add_node_rate = 0.6;
    evolution->initial_connections = 3;
    evolution->migration_interval = evolution->migrants = 1;
    settings.fitness.min_trades = 1;
    Search *search;
    Error error;
    omp_set_num_threads(1);
    require(search_create(&settings, &(Trial){.random = random_stream(1, RANDOM_SEARCH), 1, saw_market()}, 1, &search,
                          &error));
    return search;
}

static Buffer step_and_save(Search *search, int steps) {
    Buffer checkpoint = {0};
    Error error;
    while (steps-- && search_generation(search) < MAX_GENERATIONS) require(search_step(search, &error));
    require(search_save(search, 0, &checkpoint, &error));
    return checkpoint;
}

/* Now and then starts again from a sound checkpoint. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed) {
    if (size > 100 && seed % 256) return LLVMFuzzerMutate(bytes, size, room);
    Search *search = create_search(false);
    Buffer sound = step_and_save(search, 1 + (int)(seed / 256 % 8));
    size = MIN(sound.size, room);
    memcpy(bytes, sound.bytes, size);
    buffer_destroy(&sound);
    search_destroy(search);
    return size;
}

static void check_reading(const uint8_t *bytes, size_t size, bool is_heir) {
    static const int32_t FEATURE_MAP[FEATURE_COUNT] = {1, -1, 0};
    Search *search = create_search(is_heir), *again = create_search(is_heir);
    Error error = {0};
    if (is_heir ? search_inherit(search, 0, bytes, size, FEATURE_MAP, FEATURE_COUNT, &error)
                : search_restore(search, 0, bytes, size, &error)) {
        Buffer saved = step_and_save(search, 2);
        require(search_restore(again, 0, saved.bytes, saved.size, &error));
        buffer_destroy(&saved);
    } else {
        require(error.kind == ERROR_FAILED && error.message[0]);
    }
    search_destroy(search);
    search_destroy(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    check_reading(bytes, size, false);
    check_reading(bytes, size, true);
    return 0;
}
