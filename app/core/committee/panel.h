/* A trial's training bars as a device holds them: what the networks read, and what positions earn, risk and cost. */
#pragma once

#include "app/core/model/problem.h"

/* Owns all that it points to. */
typedef struct {
    DeviceWork memory;
    Panel panel;
    Trading trading;
    const uint32_t *block_of_quad;

    /* These are on the host.  */
    PanelBlock *blocks;
    uint32_t *earlier;        /* as the device's */
    float *sizes, *root_cost; /* likewise */
    float *returns;           /* [slot][row], of the next bar alone */
    RiskShape *shapes;        /* [block] */
    double *usual_deviations; /* [market]; zero for one that is never traded */
    Sizing limits;            /* all of the sizing that is not fitted */

    uint32_t rows, market_count;
    double cells, rows_a_year;
    double horizon;        /* the bars over which a position's returns fade */
    double earned_squares; /* over all cells */
    double correlation, least_deviation;
} TrainingPanel;

/* For a trial that has its unscaled tables and its scaling, and is given its risk history. The aim and rewards are
 * zero. The caller destroys `training`, after a failure too. */
MUST_CHECK bool training_panel_create(TrainingPanel *training, Trial *trial, Error *error);
void training_panel_destroy(TrainingPanel *training);
