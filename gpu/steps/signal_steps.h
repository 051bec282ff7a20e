/* Runs a signal network's steps on WIDTH Reals. Whoever includes this has defined WIDTH and Planes, with load_input,
 * load_plane and store_plane, which take a plane's number and WIDTH Reals, and load_step. */
#pragma once

#include "gpu/nodes.h"
#include "gpu/panel.h"

#ifdef __CUDACC__
#define FOR_WIDTH(k) _Pragma("unroll") for (int k = 0; k < WIDTH; k++)
#define gate_of(x) __saturatef(x)
#else
#define FOR_WIDTH(k) _Pragma("GCC unroll 16") for (int k = 0; k < WIDTH; k++) /* NOLINT(*-parentheses) */
#define gate_of(x) from_zero_to(x, 1)
#endif

/* Some processors clamp in one instruction, which gives the lesser size and keeps the sign. */
LANE_FUNCTION Real unit_of(Real x) {
#if defined __CUDA_ARCH__ && __CUDA_ARCH__ >= 860
    asm("min.xorsign.abs.f32 %0, %0, 0f3F800000;" : "+f"(x));
    return x;
#elif defined BUILD_AVX512
    return _mm512_range_ps(x, real(1), 2);
#else
    return within(x, 1);
#endif
}

LANE_FUNCTION void run_rare_step(uint32_t form, uint32_t b, float weight, Real *held, const Real *source) {
#define ACTIVATE(constant, name, value) \
    case constant:                      \
        FOR_WIDTH(k) {                  \
            Real x = held[k];           \
            held[k] = value;            \
        }                               \
        break;
#define TAKE_IN(constant, name, value)                                   \
    case constant:                                                       \
        FOR_WIDTH(k) {                                                   \
            Real total = held[k], term = times(real(weight), source[k]); \
            held[k] = value;                                             \
        }                                                                \
        break;
    if (form == FORM_ACTIVATE) switch (b) {
            ACTIVATIONS(ACTIVATE)
        default: break;
        }
    else
        switch (b) {
            OTHER_AGGREGATIONS(TAKE_IN)
        default: break;
        }
#undef ACTIVATE
#undef TAKE_IN
}

#define PLANE_A(step) (((step).code >> FORM_BITS) % MOST_PLANES)
#define PLANE_B(step) (((step).code >> (FORM_BITS + PLANE_BITS)) % MOST_PLANES)
#define SUM_1 fused(weight_a, x[k], bias)
#define SUM_2 fused(weight_b, y[k], SUM_1)

LANE_FUNCTION void take_factor(SignalStep step, bool is_first, bool of_inputs, Planes planes, Real *held) {
#define TAKE(sum)                                                                      \
    if (step.code & FORM_UNIT_1)                                                       \
        FOR_WIDTH(k) held[k] = is_first ? unit_of(sum) : times(held[k], unit_of(sum)); \
    else                                                                               \
        FOR_WIDTH(k) held[k] = is_first ? gate_of(sum) : times(held[k], gate_of(sum));
    const Real bias = real(step.bias), weight_a = real(step.weight_a), weight_b = real(step.weight_b);
    Real x[WIDTH], y[WIDTH];
    of_inputs ? load_input(planes, PLANE_A(step), x) : load_plane(planes, PLANE_A(step), x);
    if (step.code & FORM_GATE_2) {
        of_inputs ? load_input(planes, PLANE_B(step), y) : load_plane(planes, PLANE_B(step), y);
        TAKE(SUM_2)
    } else {
        TAKE(SUM_1)
    }
#undef TAKE
}

LANE_FUNCTION void run_any_step(SignalStep step, Planes planes, Real *held) {
    const uint32_t form = step.code % (1 << FORM_BITS), a = PLANE_A(step), b = PLANE_B(step);
    const Real bias = real(step.bias), weight_a = real(step.weight_a), weight_b = real(step.weight_b);
    Real x[WIDTH], y[WIDTH];
    if (form < FORM_TIMES) {
        take_factor(step, true, false, planes, held);
    } else if (form < FORM_START) {
        take_factor(step, false, false, planes, held);
    } else if (form == FORM_STORE) {
        store_plane(planes, a, held);
    } else if (form == FORM_START) {
        FOR_WIDTH(k) held[k] = bias;
    } else if (form == FORM_SUM_1) {
        load_plane(planes, a, x);
        FOR_WIDTH(k) held[k] = SUM_1;
    } else if (form == FORM_SUM_2) {
        load_plane(planes, a, x);
        load_plane(planes, b, y);
        FOR_WIDTH(k) held[k] = SUM_2;
    } else if (form == FORM_MORE) {
        load_plane(planes, a, x);
        FOR_WIDTH(k) held[k] = fused(weight_a, x[k], held[k]);
    } else if (form == FORM_BIAS) {
        FOR_WIDTH(k) held[k] = held[k] + bias;
    } else if (form == FORM_TAKE_IN) {
        load_plane(planes, a, x);
        run_rare_step(FORM_TAKE_IN, b, step.weight_a, held, x);
    } else {
        run_rare_step(FORM_ACTIVATE, b, 0, held, held);
    }
}

/* Returns the step after the network's last. A product has a loop of its own, in which `held` stays in its registers.
 */
LANE_FUNCTION const SignalStep *run_signal_steps(const SignalStep *next, Planes planes, Real *held) {
    SignalStep step = load_step(next++);
    if (step.code & ONLY_FACTORS) {
        const bool starts_with_input = step.code & FORM_START;
        if (starts_with_input) {
            load_input(planes, PLANE_A(step), held);
            FOR_WIDTH(k) held[k] = fused(real(step.weight_a), held[k], real(step.bias));
        } else {
            take_factor(step, true, true, planes, held);
        }
        while (!(step.code & LAST_STEP)) take_factor(step = load_step(next++), false, true, planes, held);
        if (starts_with_input)
            FOR_WIDTH(k) held[k] = unit_of(held[k]);
    } else {
        FOR_WIDTH(k) held[k] = real(0);
        for (;; step = load_step(next++)) {
            run_any_step(step, planes, held);
            if (step.code & LAST_STEP) break;
        }
    }
    return next;
}
