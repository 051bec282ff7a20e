/* The search's set-up and results as bytes, to pass between processes of one build. Private to this folder. */
#pragma once

#include "app/core/search/local_islands.h"

typedef struct {
    SearchSettings settings;
    uint32_t trial_count;
    const Trial *trials;
} SearchSetup;

void setup_write(Buffer *message, const SearchSetup *setup);
/* The set-up points into the message, which can be written to, starts on an 8-byte boundary and outlives it. */
MUST_CHECK bool setup_read(SearchSetup *setup, Cursor *message, Error *error);

void result_write(Buffer *message, const IslandResult *result, uint32_t population);

/* A result from another process, which owns what it points to. Starts as {0}. */
typedef struct {
    IslandResult result;
    MemberReport *members;
    Genome *genomes;
} ReceivedResult;

/* Replaces what `received` held. */
MUST_CHECK bool result_read(ReceivedResult *received, const SearchSettings *settings, Cursor *message, Error *error);
void received_result_destroy(ReceivedResult *received, uint32_t population);
