/* The search's set-up and results as bytes, to pass between processes of one build. Private to this folder. */
#pragma once

#include "app/core/search/local_islands.h"

void setup_write(Buffer *message, const SearchSettings *settings, const Trial *trials, uint32_t trial_count);

/* The histories point into the message, which starts on an 8-byte boundary and outlives this. */
typedef struct {
    SearchSettings settings;
    uint32_t trial_count;
    Trial *trials;
    TrialMarket *markets;
} Setup;

/* The caller destroys the set-up, after a failure too. */
MUST_CHECK bool setup_read(Setup *setup, Cursor *message, Error *error);
void setup_destroy(Setup *setup);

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
