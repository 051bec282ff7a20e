/* The search: breeds, packs, evaluates and selects, a generation at a time. It knows no files and no database.
 * It runs any number of independent trials in step, so that they share each launch: a plain run is one trial,
 * and each walk-forward fold or permuted history is another. */
#pragma once

#include "app/core/evolution/genome.h"
#include "app/core/evolution/rates.h"
#include "app/core/search/fitness.h"
#include "data/base/random.h"
#include "gpu/evaluator.h"

typedef struct {
    Hardware hardware;
    uint32_t threads; /* of each other process in a cluster; zero leaves each its own share of the cores */
    Rules rules;
    uint32_t feature_count, window;
    uint32_t islands; /* in each trial */
    EvolutionSettings evolution;
    FitnessSettings fitness;
    bool report_genomes; /* whether IslandReport.genomes is wanted */
} SearchSettings;

/* A market takes no part in a period whose count is zero. */
typedef struct {
    History history;
    Range train, validation;
} TrialMarket;

typedef struct {
    Random random; /* random_stream(seed, RANDOM_SEARCH) for a plain run */
    uint32_t market_count;
    const TrialMarket *markets; /* the histories' arrays outlive the search */
} Trial;

/* A fitness is NaN where it does not exist: with too few trades, after ruin, or with no validation period. */
typedef struct {
    float fitness;
    uint32_t trades;
    uint16_t nodes, connections; /* the hidden nodes and the connections that reach an output */
} MemberReport;

/* One island's latest generation. Its pointers hold until the next step. */
typedef struct {
    uint32_t species;
    double best_fitness, mean_fitness; /* over the members that have one */
    uint32_t leader;                   /* the best member */
    Genome leader_genome;
    double validation_fitness;   /* the leader's */
    const MemberReport *members; /* [population] */
    const Genome *genomes;       /* [population], with report_genomes */
} IslandReport;

/* The leader with the best validation fitness so far; with no validation period, the best training fitness. */
typedef struct {
    uint32_t generation, island, member; /* generations count from 1, the others from 0 */
    double fitness, validation_fitness;
    Genome genome;
} Champion;

/* Totals since search_create. Networks that were skipped as already scored are not counted as work. */
typedef struct {
    double breed_seconds, pack_seconds, transfer_seconds, evaluate_seconds, select_seconds, validate_seconds;
    uint64_t networks_skipped;
    double connections_evaluated; /* connections times training bars */
} SearchWork;

typedef struct Search Search;

MUST_CHECK bool search_create(const SearchSettings *settings, const Trial *trials, uint32_t trial_count,
                              Search **search, Error *error);
void search_destroy(Search *search);

/* Bytes of this machine's memory that search_create and the steps usually come to need, in all its processes. */
double search_memory_needed(const SearchSettings *settings, const Trial *trials, uint32_t trial_count);

/* Runs the next generation of every trial. */
MUST_CHECK bool search_step(Search *search, Error *error);

/* Generations done. */
uint32_t search_generation(const Search *search);
/* After a step. */
const IslandReport *search_report(const Search *search, uint32_t trial, uint32_t island);
/* After a step or a restore. */
const Champion *search_champion(const Search *search, uint32_t trial);
SearchWork search_work(const Search *search);

/* Its histories are the first trial's markets, in order. It has room for one island's networks. */
Evaluator *search_evaluator(Search *search);

/* search_save appends all that a trial needs to go on to the same bits, its champion included. search_restore comes
 * before any step, for every trial and at one generation; it validates the bytes, and may be tried again. */
MUST_CHECK bool search_save(Search *search, uint32_t trial, Buffer *checkpoint, Error *error);
MUST_CHECK bool search_restore(Search *search, uint32_t trial, const void *checkpoint, size_t size, Error *error);

/* Before any step: starts a trial from another run's checkpoint, whatever its size and shape. feature_map[f] is
 * the new index of that run's feature f, or -1. Connections from inputs that no longer exist are dropped. */
MUST_CHECK bool search_inherit(Search *search, uint32_t trial, const void *checkpoint, size_t size,
                               const int32_t *feature_map, uint32_t feature_map_count, Error *error);

/* Before any step, in a lone process: starts the islands from these genomes, [trial_count * islands * population]. */
MUST_CHECK bool search_start_from(Search *search, const Genome *genomes, Error *error);

/* In a cluster, rank 0 makes the calls above and ends with search_dismiss. Until then the others serve it. */
void search_serve(void);
void search_dismiss(void);
