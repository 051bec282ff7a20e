/* What the recorder queues for its writer: a list of entries, each with the arrays that belong to it. */
#pragma once

#include "app/core/evolution/genome.h"
#include "data/features/features.h"
#include "storage/generations.h"
#include "storage/results.h"

/* Returns room for the members, for the caller to fill; NULL when memory has run out. */
MemberRow *queue_island(Buffer *queue, const IslandRow *island);
void queue_network(Buffer *queue, int64_t network_id, IslandKey key, uint32_t member, const Genome *genome);
void queue_decision(Buffer *queue, ResultKey key, uint32_t bar, int64_t time, uint32_t decision, double target);
void queue_advance(Buffer *queue, int64_t run_id, uint32_t generation, int64_t champion_id);
void queue_checkpoint(Buffer *queue, int64_t run_id, uint32_t generation, const Buffer *checkpoint);

/* Inside a transaction. The features name the genomes' inputs. */
MUST_CHECK bool write_entries(Database *database, const FeatureSet *features, Cursor queue, Error *error);
