/* The processes that share a command: mpi.c in evotrade-mpi, and alone.c in evotrade. */
#pragma once

#include "app/include/evotrade.h"

/* Prints the cause of a failure. */
EvotradeStatus processes_start(EvotradeCluster *cluster);
void processes_stop(void);
