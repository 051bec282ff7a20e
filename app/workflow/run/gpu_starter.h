/* Starts the GPU's driver on another thread while the prices are read, if their size says that it will be used. */
#pragma once

#include "app/workflow/markets/reading.h"
#include "data/base/background.h"

/* Starts as {0}. */
typedef struct {
    Background starting;
    uint32_t gpu;
} GpuStarter;

/* Nothing here fails: the search starts the GPU itself if this has not, and reports what is wrong. */
void gpu_starter_begin(GpuStarter *starter, const PriceSource *prices, const SearchSettings *settings);
void gpu_starter_join(GpuStarter *starter);
