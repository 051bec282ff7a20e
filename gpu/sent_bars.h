/* Markets on a device, which can make shuffled histories of them there. */
#pragma once

#include "data/bars.h"
#include "gpu/device.h"

/* Each market's times, prices, volume and extra columns lie on the device, and it has no others. */
typedef struct {
    uint32_t count;
    Bars *markets;
    ExtraColumn *extras; /* those of all the markets */
    DeviceWork memory;
} SentBars;

/* The markets outlive `sent`, which the caller destroys, after a failure too. */
MUST_CHECK bool sent_bars_create(SentBars *sent, const Bars *markets, uint32_t count, Device device, Error *error);
/* Likewise. It keeps the times of `real`. */
MUST_CHECK bool sent_bars_shuffle(SentBars *sent, const SentBars *real, BarOrigins origins, Error *error);
void sent_bars_destroy(SentBars *sent);
