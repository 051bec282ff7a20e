/* What in the bars themselves would give a profit that nobody could take. It needs no strategy. */
#pragma once

#include "data/features/features.h"

typedef enum {
    DEFECT_COPIED,       /* bars that repeat the one before */
    DEFECT_AVERAGED,     /* opens in the middle of the body before, as Heikin-Ashi's are */
    DEFECT_INTERPOLATED, /* closes on a line between their neighbours */
    DEFECT_REORDERED,    /* bars that continue another bar than the one before */
    DEFECT_SMOOTHED,     /* returns that the returns around them all but determine */
    DEFECT_LEAK,         /* a column that foretells returns beyond what real signals do */
    DEFECT_STALE_OPENS,  /* opens that copy the close before, with consecutive returns far from uncorrelated */
    DEFECT_COUNT
} Defect;

enum { DATA_WARNING_SIZE = 640 };

/* One for each kind of defect that was found, however many markets have it. They quote names unescaped. */
typedef struct {
    uint32_t count;
    char texts[DEFECT_COUNT][DATA_WARNING_SIZE];
} DataWarnings;

/* It checks the columns that `features` read, or with NULL every extra column. The time is linear in the bars. */
MUST_CHECK bool data_warnings_find(DataWarnings *warnings, const Bars *markets, uint32_t market_count,
                                   const FeatureSet *features, Error *error);
