/* Any bytes must be refused with a message, or restore a search that steps and saves a checkpoint that restores.
 * The same bytes are also inherited by a search of another size and shape. It needs no seeds. */
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "app/core/search/search.h"
#include "app/workflow/settings/settings.h"
#include "data/base/memory.h"

enum { BAR_COUNT = 40, FEATURE_COUNT = 3 };

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

static void require(bool condition) {
    if (!condition) abort();
}

static Trial *the_trial(bool is_heir) {
    static const char *const GIVEN[][3] = {{"positions", "long-short", "long-only"},
                                           {"features", "return,return:2,return:3", "return,return:2"},
                                           {"window", "3", "2"},
                                           {"islands", "2", "3"},
                                           {"population", "4", "3"},
                                           {"max-nodes", "4", "1"},
                                           {"max-connections", "12", "5"},
                                           {"add-node-rate", "0.6", "0.6"},
                                           {"initial-connections", "3", "3"},
                                           {"migration-interval", "1", "1"},
                                           {"migrants", "1", "1"},
                                           {"min-trades", "1", "1"},
                                           {"backend", "cpu", "cpu"}};
    static const Periods PERIODS = {{{10, 14}, {24, 6}}};
    static Settings settings;
    static Bars bars;
    static Problem problems[2];
    static Trial trials[2];
    Error error;
    if (trials[is_heir].problem) return &trials[is_heir];
    omp_set_num_threads(1);
    settings_set_defaults(&settings, *MODELS);
    for (size_t i = 0; i < COUNT_OF(GIVEN); i++)
        require(setting_assign(setting_find(GIVEN[i][0]), &settings, GIVEN[i][1 + is_heir], &error));
    require(bars.count || bars_create(&bars, "saw", BAR_COUNT, &error));
    for (uint32_t i = 0; i < BAR_COUNT; i++) {
        bars.time[i] = i * MICROSECONDS_A_DAY;
        bars.open[i] = bars.high[i] = bars.low[i] = bars.close[i] = 100 + i % 7;
    }
    bars_fill_close_times(&bars);
    ProblemSource source = settings_problem(&settings);
    source.bars = &bars, source.bar_sets = 1, source.periods = &PERIODS;
    require(problem_create(&problems[is_heir], &source, &error) &&
            trial_create(&trials[is_heir], &problems[is_heir], &PERIODS, random_stream(1, RANDOM_SEARCH), 0, &error));
    problems[is_heir].has_one_trial = true;
    return &trials[is_heir];
}

static Search *create_search(bool is_heir) {
    Search *search;
    Error error;
    require(search_create(the_trial(is_heir), 1, &(Cluster){0}, 1, &search, &error));
    return search;
}

static Buffer step_and_save(Search *search, int steps) {
    Buffer checkpoint = {0};
    Error error;
    while (steps-- && search_generation(search) < MAX_GENERATIONS) require(search_step(search, 0, &error));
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
    Cursor checkpoint = {(const char *)bytes, size, false};
    Error error = {0};
    if (is_heir ? search_inherit(search, 0, checkpoint, FEATURE_MAP, FEATURE_COUNT, &error)
                : search_restore(search, 0, checkpoint, &error)) {
        Buffer saved = step_and_save(search, 2);
        require(search_restore(again, 0, cursor_on(&saved), &error));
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
