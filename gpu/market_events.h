/* What the steps that read across markets are told of each time at which bars close. */
#pragma once

#include "gpu/feature_tables.h"

/* Of some consecutive rows. */
typedef struct {
    Buffer first_row, first_event, events;
} EventPart;

typedef struct {
    uint32_t market_count;
    uint32_t *order;
    GroupLink *links; /* NULL without groups */
    size_t part_count;
    EventPart *parts;
} MarketEvents;

/* The caller destroys `list`, after a failure too. */
MUST_CHECK bool market_events_create(MarketEvents *list, const FeatureRequest *request, Error *error);
/* Fills in all of the step but its work. The arrays may lie in `list`. */
MUST_CHECK bool market_events_send(const MarketEvents *list, DeviceWork *work, AcrossSteps *step, Error *error);
void market_events_destroy(MarketEvents *list);
