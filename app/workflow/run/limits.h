/* How much memory and disk a job will take, and what the machine has room for. Too large an estimate is the lesser
 * harm. */
#pragma once

#include "app/core/model/problem.h"
#include "app/core/search/cluster.h"

/* Refuses, with both sizes, a job that does not fit, before any feature is computed. `repeats` is for a run whose
 * search will be repeated, in folds or permutations. */
MUST_CHECK bool check_memory(const Problem *problem, const Cluster *cluster, bool repeats, Error *error);

/* How many of a problem's searches may run side by side, for the memory that they take. At least one, and more once the
 * first search has opened a GPU. */
MUST_CHECK bool find_largest_group(const Problem *problem, const Cluster *cluster, uint32_t *size, Error *error);

/* The free bytes on the disk that holds a file; infinity if that cannot be told. */
double free_disk_space(const char *path);

/* What a run adds to the database beside its bars, in bytes. */
typedef struct {
    double each_generation; /* fitness, networks and recorded decisions */
    double checkpoints;
    double results;      /* equity, trades, decisions and targets */
    double fold_results; /* what a fold keeps of those */
} StoredSize;

StoredSize stored_size_of(const Problem *problem, const Periods *periods);
/* The room that the disk needs, which includes the log that the largest transaction passes through. */
double stored_size_on_disk(StoredSize size, uint32_t generations);
