/* Members' signals, on a device. */
#pragma once

#include "app/core/model/strategy.h"

/* Some members, compiled. Their weighted signals are summed into outputs. */
typedef struct {
    Signalling signalling;
    size_t scratch_bytes;
} MemberProgram;

/* `outputs` is [count], and need not be in order. The program lies in the work's memory. */
MUST_CHECK bool members_compile(MemberProgram *program, DeviceWork *work, const Member *members,
                                const uint32_t *outputs, uint32_t count, uint32_t window, Error *error);

/* [feature][lag], in the work's memory. */
MUST_CHECK bool send_scaling(const ScaledInput **inputs, DeviceWork *work, const Strategy *strategy, Error *error);

/* The model's `decide`. */
MUST_CHECK bool committee_decide(Decisions *decisions, uint32_t period_count, const Strategy *strategy,
                                 const Markets *markets, const FeatureTables *tables, const RiskHistory *risk,
                                 Hardware hardware, Error *error);
