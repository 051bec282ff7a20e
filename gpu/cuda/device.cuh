/* What the kernels are given, and how they are launched. Every pointer here is to device memory. */
#pragma once

#include "gpu/cuda/gpu_link.cuh"

extern "C" {
#include "gpu/cuda/plan.h"
#include "gpu/engine.h"
#include "gpu/nodes.h"
#include "gpu/quotes.h"
}

/* Each array is followed by readable memory to beyond the end of the last tile. */
struct DeviceHistory {
    const float *features; /* [feature_count][bar_count] */
    const Quote *quotes;
    const Extremes *extremes;
    uint32_t bar_count;
};

/* Scratch for the plain path: [warps][slot_count][WARP]. */
struct PlainScratch {
    float *values;
    uint32_t slot_count;
};

struct ScoreArguments {
    Networks networks;
    const DeviceHistory *histories;
    const Group *groups;
    const GroupMember *members;
    uint32_t group_count;
    uint32_t *groups_taken; /* starts at zero */
    uint32_t feature_count, window, output_count;
    Terms terms;
    SharedLayout layout;
    PlainScratch plain; /* DECIDER_WARPS warps for each block */
    Score *scores;
};

cudaError_t load_score_kernels();
cudaError_t launch_score_kernel(const ScoreArguments &arguments, uint32_t blocks, uint32_t shared_bytes,
                                cudaStream_t stream);

/* Recording works on a row of words: each network's bars in turn, 32 to a word, this many words at a time. */
enum { RECORD_WORDS = 1 << 15, RECORD_CHANGES = RECORD_WORDS * WARP };

struct RecordArguments {
    Networks networks;
    DeviceHistory history;
    Job job;
    uint32_t output_count;
    uint32_t words_each;
    uint64_t first_word;
    uint32_t word_count;
    PlainScratch plain;
    uint2 *planes;     /* [RECORD_WORDS + 1], from the word before the first */
    uint32_t *changes; /* [1 + RECORD_CHANGES]: their number, then each as (bit in this row << 2 | decision) */
};

cudaError_t launch_record_kernels(const RecordArguments &arguments, uint32_t blocks, cudaStream_t stream);
