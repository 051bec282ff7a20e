/* How much a run will add to the database. Too large an estimate is the lesser harm. */
#pragma once

#include "app/core/search/search.h"
#include "app/workflow/settings/settings.h"
#include "data/periods.h"

/* In bytes. */
typedef struct {
    double bars;            /* nothing is added for a fold, or for bars that the database has already */
    double each_generation; /* fitness, networks and recorded decisions */
    double checkpoints;
    double results;      /* equity, trades, decisions and targets */
    double test_results; /* the test period's part of the results, which is all that a committee's fold keeps */
} StoredSize;

/* `markets` is [count + input_count] and `periods` [count]. */
StoredSize stored_size_of(const SearchSettings *settings, Record record, const Bars *markets, uint32_t count,
                          uint32_t input_count, const Periods *periods);

/* The room that the disk needs, which includes the log that the largest transaction passes through. */
double stored_size_on_disk(StoredSize size, uint32_t generations);
