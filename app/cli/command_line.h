#pragma once

#include "app/include/evotrade.h"

/* Reads the command line, runs the command, and returns the exit status. `cluster` may be NULL. */
int run_command_line(int word_count, char **words, const EvotradeCluster *cluster);
