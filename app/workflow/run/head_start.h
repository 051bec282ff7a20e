/* What other threads do while a run's prices are read, if their size makes it worthwhile: they start the GPU's driver,
 * and make the schema of a database that is not there yet. */
#pragma once

#include "app/workflow/markets/reading.h"
#include "data/base/background.h"

/* Starts as {0}. */
typedef struct {
    Background on_gpu, on_schema;
    uint32_t gpu;
    Database *blank; /* once it has been waited for; or NULL */
} HeadStart;

/* Nothing here fails: whoever needs either does it again if this has not, and reports what is wrong. */
void head_start_begin(HeadStart *start, const PriceSource *prices, const SearchSettings *settings,
                      const char *database);
void head_start_wait(HeadStart *start);
void head_start_destroy(HeadStart *start);
