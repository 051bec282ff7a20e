/* Any bytes must be refused with a message, or be a committee's checkpoint that steps and gives a committee that is fit
 * to trade. It needs no seeds. */
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "app/core/search/search.h"
#include "app/workflow/settings/settings.h"
#include "data/base/memory.h"

enum { BAR_COUNT = 300, MARKET_COUNT = 2 };

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

extern const Model COMMITTEE;

static Error error;

static void require(bool condition) {
    if (!condition) abort();
}

static void make_saw(Bars *bars, const char *name, uint32_t tooth) {
    require(bars_create(bars, name, BAR_COUNT, &error));
    for (uint32_t i = 0; i < BAR_COUNT; i++) {
        bars->time[i] = i * MICROSECONDS_A_DAY;
        bars->open[i] = bars->high[i] = bars->low[i] = bars->close[i] = 100 + i * i % tooth;
    }
    bars_fill_close_times(bars);
}

static Trial *the_trial(void) {
    static const char *const GIVEN[][2] = {{"features", "return,rank:return"},
                                           {"islands", "3"},
                                           {"population", "3"},
                                           {"max-connections", "8"},
                                           {"add-node-rate", "1"},
                                           {"backend", "cpu"},
                                           {"round-length", "2"}};
    static Settings settings;
    static Bars markets[MARKET_COUNT];
    static Problem problem;
    static Trial trial;
    if (trial.problem) return &trial;
    omp_set_num_threads(1);
    settings_set_defaults(&settings, &COMMITTEE);
    for (size_t i = 0; i < COUNT_OF(GIVEN); i++)
        require(setting_assign(setting_find(GIVEN[i][0]), &settings, GIVEN[i][1], &error));
    make_saw(&markets[0], "A", 7);
    make_saw(&markets[1], "B", 11);
    ProblemSource source = settings_problem(&settings);
    source.bars = markets, source.bar_sets = MARKET_COUNT;
    require(problem_create(&problem, &source, &error) &&
            trial_create(&trial, &problem, problem.periods, random_stream(1, RANDOM_SEARCH), 0, &error));
    problem.has_one_trial = true;
    return &trial;
}

static Search *create_search(void) {
    Search *search;
    require(search_create(the_trial(), 1, &(Cluster){0}, 1, &search, &error));
    return search;
}

/* Now and then starts again from sound bytes. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed) {
    if (size > 20 && seed % 256) return LLVMFuzzerMutate(bytes, size, room);
    Search *search = create_search();
    Buffer sound = {0};
    uint32_t generations = 1 + seed / 256 % 5;
    while (search_generation(search) < generations) require(search_step(search, 0, &error));
    require(search_save(search, 0, &sound, &error));
    size = MIN(sound.size, room);
    memcpy(bytes, sound.bytes, size);
    buffer_destroy(&sound);
    search_destroy(search);
    return size;
}

static void check_checkpoint(const uint8_t *bytes, size_t size) {
    Search *search = create_search();
    Ensemble *committee = &the_trial()->strategy.ensemble;
    if (search_restore(search, 0, (Cursor){(const char *)bytes, size, false}, &error)) {
        require(size % 2 || search_step(search, 0, &error));
        require(search_take_strategies(search, true, &error) && isfinite(committee->score));
        for (const Member *member = committee->members; member < committee->members + committee->count; member++)
            require(member->weight >= 0 && member->weight <= 1 && isfinite(member->factor));
        ensemble_destroy(committee);
    }
    search_destroy(search);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    check_checkpoint(bytes, size);
    return 0;
}
