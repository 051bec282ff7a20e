/* The search: breeds, packs, evaluates and selects, with any model's scorer. It runs any number of trials side by
 * side, on the same threads and device. It knows no files and no database. */
#pragma once

#include "app/core/search/cluster.h"
#include "app/core/search/population.h"

typedef struct Search Search;

/* The trials are of one problem, and outlive the search, which prepares them and gives each its scaling. `searches` is
 * how many searches of this size the job has left, and tells whether a GPU is worth starting. */
MUST_CHECK bool search_create(Trial *trials, uint32_t trial_count, const Cluster *cluster, double searches,
                              Search **search, Error *error);
void search_destroy(Search *search);

/* Bytes of this machine's memory that one trial's populations usually come to need, in all its processes. */
double search_memory_needed(const SearchSettings *settings, const Cluster *cluster);

/* A step runs the next generation of every trial. Where islands go apart, it runs as many more of that round as should
 * fit in `seconds`. */
MUST_CHECK bool search_step(Search *search, double seconds, Error *error);
/* Generations done, and those of the last step. */
uint32_t search_generation(const Search *search);
Range search_last_step(const Search *search);

/* Of the trial that has the most left. Where rounds go on while they earn, it is a guess that ends at zero. */
double search_generations_left(const Search *search);

/* For a generation of the last step, unless the trial rested. */
const IslandReport *search_report(const Search *search, uint32_t generation, uint32_t trial, uint32_t island);
/* After a step or a restore: the leader with the best validation fitness so far; with none, the best in training. */
const Leader *search_best(const Search *search, uint32_t trial);

SearchWork search_work(const Search *search);
/* This process's scorer, which holds the first trial, and what it runs on. */
void *search_scorer(const Search *search);
const ScorerSetup *search_setup(const Search *search);

/* After a step or a restore: gives each trial's strategy its ensemble, as Scorer.assemble says. */
MUST_CHECK bool search_take_strategies(Search *search, bool for_trading, Error *error);

/* search_save appends all that a trial needs to go on to the same bits. search_restore comes before any step, for every
 * trial and at one generation; it validates the bytes, and may be tried again. */
MUST_CHECK bool search_save(Search *search, uint32_t trial, Buffer *checkpoint, Error *error);
MUST_CHECK bool search_restore(Search *search, uint32_t trial, Cursor checkpoint, Error *error);

/* Before any step: starts a trial from another run's checkpoint, whatever its size and shape. feature_map[f] is
 * the new index of that run's feature f, or -1. Connections from inputs that no longer exist are dropped. */
MUST_CHECK bool search_inherit(Search *search, uint32_t trial, Cursor checkpoint, const int32_t *feature_map,
                               uint32_t feature_map_count, Error *error);

/* Likewise, for a model that assembles its strategy: from members_write's bytes, which fit the trial's shape. */
MUST_CHECK bool search_inherit_members(Search *search, uint32_t trial, Cursor members, Error *error);

/* Before any step, in a lone process: starts the islands from these genomes, [trial_count * islands * population]. */
MUST_CHECK bool search_start_from(Search *search, const Genome *genomes, Error *error);
