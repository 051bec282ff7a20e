/* The CUDA back end's state. All of its device memory is one allocation, made at set-up. */
#pragma once

#include "gpu/cuda/score_launch.cuh"

struct CudaEngine {
    const EvaluatorSetup *setup;
    GpuLink link;
    CudaMemory memory;
    DeviceHistory *histories; /* on the host: [history_count] */
    ScoreArguments arguments; /* those that every launch shares */
    Plan plan;
    char *device_batch; /* a batch goes here in one transfer */
    uint2 *device_planes;
    uint32_t *device_changes;
};

/* Where a batch's plan lies in a transfer. Its networks follow. */
struct PlanOffsets {
    size_t groups_taken, groups, members;

    PlanOffsets(Carver &carver, size_t group_count, size_t member_count)
        : groups_taken(carver.take<uint32_t>(1)), groups(carver.take<NetworkGroup>(group_count)),
          members(carver.take<GroupMember>(member_count)) {}
};

bool cuda_start(void *state, const Batch *batch, Score *scores, Error *error);
bool cuda_finish(void *state, LaunchReport *report, Error *error);
bool cuda_record(void *state, const Networks *networks, const Job *job, DecisionSink sink, void *context, Error *error);
