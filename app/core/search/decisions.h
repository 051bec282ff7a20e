/* Runs genomes outside the search: for their decisions, or for one score. */
#pragma once

#include "app/core/evolution/genome.h"
#include "gpu/evaluator.h"

/* Passes every genome's changes of decision over `bars` to `sink`; a change's network indexes `genomes`. */
MUST_CHECK bool record_genomes(Evaluator *evaluator, const Genome *genomes, uint32_t genome_count, uint32_t history,
                               Range bars, DecisionSink sink, void *context, Error *error);

/* Fills decisions[bars.count] with a Decision for each bar. */
MUST_CHECK bool decide_genome(Evaluator *evaluator, const Genome *genome, uint32_t history, Range bars,
                              uint8_t *decisions, Error *error);

/* The float32 account that the search ranks with. */
MUST_CHECK bool score_genome(Evaluator *evaluator, const Genome *genome, uint32_t history, Range bars, Score *score,
                             Error *error);

/* An evaluator's capacity for running this one genome. */
Capacity capacity_for_genome(const Genome *genome);
