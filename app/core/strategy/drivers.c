/* Which features drive a committee. A member's weight is divided between holding, by the square of its mean signal,
 * and its features, by how far its signal moves when each is held at its centre. */
#include <string.h>

#include "app/core/strategy/assembly.h"
#include "data/base/memory.h"
#include "gpu/scalar_evaluator.h"

enum { SAMPLED_BARS = 1000 };

typedef struct {
    double sum, squares, moved[MAX_FEATURES];
} Sensitivity;

static uint64_t features_read(PackedNetwork network) {
    uint64_t read = 0;
    for (uint32_t i = network.first_connection[0]; i < network.first_connection[network.row_count]; i++)
        if (network.connections[i].source < FIRST_SLOT_SOURCE)
            read |= UINT64_C(1) << input_feature(network.connections[i].source);
    return read;
}

/* `inputs` is [feature][lag]. */
static void probe(PackedNetwork network, float lowest, float *inputs, Shape shape, Sensitivity *found) {
    float slots[MAX_NODES], kept[MAX_WINDOW];
    BarSources sources = {inputs, shape.window, 1, slots, 1};
    double signal = network_signal(network, lowest, sources);
    found->sum += signal;
    found->squares += signal * signal;
    for (uint64_t read = features_read(network); read; read &= read - 1) {
        float *lags = inputs + (size_t)__builtin_ctzll(read) * shape.window;
        memcpy(kept, lags, shape.window * sizeof *lags);
        memset(lags, 0, shape.window * sizeof *lags);
        double change = signal - network_signal(network, lowest, sources);
        found->moved[__builtin_ctzll(read)] += change * change;
        memcpy(lags, kept, shape.window * sizeof *lags);
    }
}

static void share_out(Committee *committee, const Member *member, const Sensitivity *found) {
    double mean = found->sum / SAMPLED_BARS, moved = 0;
    double constant = member->hedged ? 0 : found->squares > 0 ? mean * found->sum / found->squares : 1;
    for (int f = 0; f < MAX_FEATURES; f++) moved += found->moved[f];
    committee->holding += member->weight * (moved > 0 ? constant : 1);
    for (int f = 0; moved > 0 && f < MAX_FEATURES; f++)
        committee->drivers[f] += member->weight * (1 - constant) * found->moved[f] / moved;
}

static void probe_members(const Committee *committee, const Networks *packed, const Rewards *rewards, Shape shape,
                          float *inputs, Sensitivity *found) {
    const Timeline *timeline = &rewards->timeline;
    Random random = random_stream(0, RANDOM_WORKLOAD);
    for (int sample = 0; sample < SAMPLED_BARS; sample++) {
        MarketBar at = timeline->bars[random_below(&random, (uint32_t)timeline->first[timeline->count])];
        const FeatureTable *table = &rewards->tables->tables[at.market];
        for (size_t i = 0; i < (size_t)shape.feature_count * shape.window; i++)
            inputs[i] =
                table->values[i / shape.window * table->bars.count + at.bar - table->bars.first - i % shape.window];
        for (uint32_t k = 0; k < committee->count; k++)
            if (committee->members[k].kind == MEMBER_NETWORK && committee->members[k].weight > 0)
                probe(network_at(packed, k), lowest_signal(rewards->positions), inputs, shape, &found[k]);
    }
}

bool committee_find_drivers(Committee *committee, const Rewards *rewards, uint32_t window, Error *error) {
    Shape shape = {rewards->tables->tables->feature_count, window, 1};
    Packer packer = {0};
    Sensitivity *found = NULL;
    float *inputs = NULL;
    bool ok = committee_pack(committee, &packer, error) && ALLOCATE(found, committee->count, error) &&
              ALLOCATE(inputs, (size_t)shape.feature_count * window, error);
    if (ok) probe_members(committee, &packer.networks, rewards, shape, inputs, found);
    for (uint32_t k = 0; ok && k < committee->count; k++)
        if (committee->members[k].kind != MEMBER_TREND) share_out(committee, &committee->members[k], &found[k]);
    packer_destroy(&packer);
    memory_free(found);
    memory_free(inputs);
    return ok;
}
