/* The arithmetic that networks and accounts are written in, for a Real of one float: a GPU thread's, or plain C's.
 * gpu/cpu/ has the same operations on vectors. Each is exactly rounded, which is why all give the same bits. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define LANE_FUNCTION static __device__ __forceinline__
#else
#define LANE_FUNCTION static inline
#endif

enum { LANES = 1 };
typedef float Real;
typedef bool Mask;
typedef uint32_t Bits;

LANE_FUNCTION Real real(float x) { return x; }
LANE_FUNCTION Real load(const float *from) { return *from; }
LANE_FUNCTION void store(float *to, Real x) { *to = x; }
LANE_FUNCTION float lane_of(Real x, uint32_t lane) { return (void)lane, x; }
LANE_FUNCTION Real times(Real a, Real b) { return a * b; }
LANE_FUNCTION Real fused(Real a, Real b, Real c) { return fmaf(a, b, c); }
LANE_FUNCTION Real minimum(Real a, Real b) { return fminf(a, b); }
LANE_FUNCTION Real maximum(Real a, Real b) { return fmaxf(a, b); }
LANE_FUNCTION Real magnitude(Real x) { return fabsf(x); }
LANE_FUNCTION Mask less(Real a, Real b) { return a < b; }
LANE_FUNCTION Mask at_most(Real a, Real b) { return a <= b; }
LANE_FUNCTION Mask differs(Real a, Real b) { return a != b; }
LANE_FUNCTION Mask either(Mask a, Mask b) { return a | b; }
LANE_FUNCTION Mask both(Mask a, Mask b) { return a & b; }
LANE_FUNCTION Mask bit_of(Bits bits, uint32_t index) { return (bits & 1U << index) != 0; }
LANE_FUNCTION Real choose(Mask mask, Real yes, Real no) { return mask ? yes : no; }

/* For 2^-125 <= |x| <= 2^125. */
LANE_FUNCTION Real reciprocal(Real x) {
#ifdef __CUDACC__
    /* One Newton step rounds the estimate correctly, without the branch that a division takes for tiny values. */
    float estimate;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(x));
    return fmaf(estimate, fmaf(-x, estimate, 1.0F), estimate);
#else
    return 1.0F / x;
#endif
}
