/* Runs a signal network's steps on one stage: a cell of rows in each of its slots, for each thread of a warp. */
#pragma once

#include <limits.h>

#include "gpu/cuda/signal_launch.cuh"

enum { STAGE_VALUES = STAGE_SLOTS * CELL_FLOATS };
typedef float StageValues[STAGE_VALUES];

/* `plane` is the address of this thread's first cell in a plane. */
LANE_FUNCTION void load_plane(uint32_t plane, StageValues &values) {
    FOR_BARS(slot, STAGE_SLOTS) {
        float4 cell = shared_at<float4>(plane + slot * TILE_CELL_BYTES);
        float *to = &values[slot * CELL_FLOATS];
        to[0] = cell.x, to[1] = cell.y, to[2] = cell.z, to[3] = cell.w;
    }
}

LANE_FUNCTION void store_plane(uint32_t plane, const StageValues &values) {
    FOR_BARS(slot, STAGE_SLOTS) {
        const float *from = &values[slot * CELL_FLOATS];
        shared_at<float4>(plane + slot * TILE_CELL_BYTES) = {from[0], from[1], from[2], from[3]};
    }
}

/* A SignalStep, as the two cells that it is loaded in. Its first source is loaded at once, whether it has one or not,
 * so that the wait for it overlaps the branches that pick its form. */
struct LoadedStep {
    enum { FLAGS_SHIFT = CHAR_BIT * offsetof(SignalStep, flags) };

    uint4 head;
    float4 tail;
    uint32_t stage;
    StageValues first;

    __device__ LoadedStep(uint32_t address, uint32_t stage_address)
        : head(shared_at<uint4>(address)), tail(shared_at<float4>(address + CELL_BYTES)), stage(stage_address) {
        load(0, first);
    }

    __device__ uint32_t form() const { return head.x & UINT8_MAX; }
    __device__ bool has(uint32_t flags) const { return head.x & flags << FLAGS_SHIFT; }
    __device__ bool has_only(uint32_t flag, uint32_t among) const {
        return (head.x & among << FLAGS_SHIFT) == flag << FLAGS_SHIFT;
    }
    __device__ uint32_t activation() const { return head.x >> CHAR_BIT * offsetof(SignalStep, activation) & UINT8_MAX; }
    __device__ uint32_t store() const { return head.x >> CHAR_BIT * offsetof(SignalStep, store); }
    __device__ float bias() const { return __uint_as_float(head.z); }
    __device__ float held_weight() const { return __uint_as_float(head.w); }
    __device__ float weight(int i) const { return i == 0 ? tail.x : i == 1 ? tail.y : i == 2 ? tail.z : tail.w; }

    /* One dot product picks the source's byte, scales it and adds the stage's address. */
    __device__ void load(int i, StageValues &values) const {
        uint32_t factors = i % 2 ? STAGE_PLANE_BYTES << 16 : STAGE_PLANE_BYTES;
        load_plane(i < 2 ? __dp2a_lo(factors, head.y, stage) : __dp2a_hi(factors, head.y, stage), values);
    }
};

static_assert(sizeof(SignalStep) == 2 * CELL_BYTES && offsetof(SignalStep, sources) == offsetof(uint4, y) &&
                  offsetof(SignalStep, bias) == offsetof(uint4, z) && offsetof(SignalStep, weights) == CELL_BYTES,
              "a step is read as it was written");

template <int COUNT> LANE_FUNCTION void add_terms(const LoadedStep &step, StageValues &totals) {
    FOR_BARS(i, COUNT) {
        StageValues x;
        if (i) step.load(i, x);
        FOR_BARS(k, STAGE_VALUES) totals[k] = fused(step.weight(i), i ? x[k] : step.first[k], totals[k]);
    }
}

template <int COUNT, bool AND_HELD> LANE_FUNCTION void run_sum(const LoadedStep &step, StageValues &held) {
    StageValues totals;
    FOR_BARS(k, STAGE_VALUES) totals[k] = step.bias();
    add_terms<COUNT>(step, totals);
    FOR_BARS(k, STAGE_VALUES) held[k] = AND_HELD ? fused(step.held_weight(), held[k], totals[k]) : totals[k];
}

LANE_FUNCTION void run_product(const LoadedStep &step, StageValues &held) {
    FOR_BARS(k, STAGE_VALUES) held[k] = times(step.weight(0) * step.first[k], step.held_weight() * held[k]);
    if (step.has(STEP_LIMITS_PRODUCT)) FOR_BARS(k, STAGE_VALUES) held[k] = within(held[k], NODE_LIMIT);
    FOR_BARS(k, STAGE_VALUES) held[k] += step.bias();
}

LANE_FUNCTION void run_term(const LoadedStep &step, StageValues &held) {
    if (step.form() == FORM_FIRST_TERM)
        FOR_BARS(k, STAGE_VALUES) held[k] = step.weight(0) * step.first[k];
    else
        take_in(step.form() - FORM_NEXT_TERM, held, step.weight(0), step.first);
    FOR_BARS(k, STAGE_VALUES) held[k] += step.bias();
}

LANE_FUNCTION void run_step(const LoadedStep &step, StageValues &held) {
    static_assert(STEP_SOURCES == 4, "each number of sources has its cases");
    switch (step.form()) {
    case FORM_SUM + 0: return run_sum<0, false>(step, held);
    case FORM_SUM + 1: return run_sum<1, false>(step, held);
    case FORM_SUM + 2: return run_sum<2, false>(step, held);
    case FORM_SUM + 3: return run_sum<3, false>(step, held);
    case FORM_SUM + 4: return run_sum<4, false>(step, held);
    case FORM_PRODUCT: step.load(1, held); return run_product(step, held);
    case FORM_PRODUCT_WITH_HELD: return run_product(step, held);
    case FORM_SUM_AND_HELD + 0: return run_sum<0, true>(step, held);
    case FORM_SUM_AND_HELD + 1: return run_sum<1, true>(step, held);
    case FORM_SUM_AND_HELD + 2: return run_sum<2, true>(step, held);
    case FORM_SUM_AND_HELD + 3: return run_sum<3, true>(step, held);
    case FORM_SUM_AND_HELD + 4: return run_sum<4, true>(step, held);
    case FORM_MORE_OF_SUM: return add_terms<2>(step, held);
    default: return run_term(step, held);
    }
}

/* Runs the network whose steps start at `next`, and moves that on to the following network's. The output is left
 * without its last clamp. */
LANE_FUNCTION void run_steps(uint32_t &next, uint32_t stage, StageValues &held) {
    for (;;) {
        const LoadedStep step(next, stage);
        next += sizeof(SignalStep);
        run_step(step, held);
        if (step.has_only(STEP_IS_LAST, STEP_IS_LAST | STEP_IS_RELU | STEP_IS_STEP | STEP_ACTIVATES)) return;
        if (step.has(STEP_IS_RELU))
            activate(ACTIVATION_RELU, held);
        else if (step.has(STEP_IS_STEP))
            activate(ACTIVATION_STEP, held);
        else if (step.has(STEP_ACTIVATES))
            activate(step.activation(), held);
        if (!step.has(STEP_STORES | STEP_IS_LAST)) continue;
        if (step.has(STEP_IS_LAST)) return;
        store_plane(stage + step.store() * STAGE_PLANE_BYTES, held);
    }
}
