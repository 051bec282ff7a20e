/* The files that the commands under faults read. */
#pragma once

#include <stdbool.h>

/* In the current folder: bars.csv has one market. panel.zip has two and an input named I, in Windows-1252, with a
 * spread and a funding rate. costs.csv, holdings.csv and targets.csv go with it. format-1.db is a released database. */
bool inputs_write(void);
bool inputs_remove(void);
