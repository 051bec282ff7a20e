#include "app/core/search/decisions.h"

#include <string.h>

#include "app/core/search/packing.h"

bool record_genomes(Evaluator *evaluator, const Genome *genomes, uint32_t genome_count, uint32_t history, Range bars,
                    DecisionSink sink, void *context, Error *error) {
    Packer packer = {0};
    Job job = {.networks = {0, genome_count}, .history = history, .bars = bars};
    bool ok = packer_pack(&packer, genomes, genome_count, error) &&
              evaluator_record(evaluator, &packer.networks, &job, sink, context, error);
    packer_destroy(&packer);
    return ok;
}

typedef struct {
    uint8_t *next; /* the decision of `bar` */
    uint32_t bar;
    Decision decision;
} Expansion;

static void expand_until(Expansion *expansion, uint32_t bar) {
    memset(expansion->next, (int)expansion->decision, bar - expansion->bar);
    expansion->next += bar - expansion->bar;
    expansion->bar = bar;
}

static bool expand_changes(void *context, const DecisionChange *changes, size_t count, Error *error) {
    (void)error;
    Expansion *expansion = context;
    for (size_t i = 0; i < count; i++) {
        expand_until(expansion, changes[i].bar);
        expansion->decision = changes[i].decision;
    }
    return true;
}

bool decide_genome(Evaluator *evaluator, const Genome *genome, uint32_t history, Range bars, uint8_t *decisions,
                   Error *error) {
    Expansion expansion = {.next = decisions, .bar = bars.first};
    TRY(record_genomes(evaluator, genome, 1, history, bars, expand_changes, &expansion, error));
    if (bars.count) expand_until(&expansion, bars.first + bars.count);
    return true;
}

bool score_genome(Evaluator *evaluator, const Genome *genome, uint32_t history, Range bars, Score *score,
                  Error *error) {
    Packer packer = {0};
    Job job = {.networks = {0, 1}, .history = history, .bars = bars};
    bool ok = packer_pack(&packer, genome, 1, error) &&
              evaluator_score(evaluator, &(Batch){packer.networks, 1, &job}, score, error);
    packer_destroy(&packer);
    return ok;
}

Capacity capacity_for_genome(const Genome *genome) {
    return (Capacity){
        .networks = 1, .scores = 1, .rows_each = genome->node_count, .connections_each = genome->connection_count};
}
