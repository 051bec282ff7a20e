/* What the machine has room for. */
#pragma once

#include "data/base/error.h"

/* The bytes that the machine, its control groups and `ulimit -v` allow to the processes here together. */
double memory_limit(void);

/* Fails, with both sizes, if that is less than this. */
MUST_CHECK bool check_memory(double bytes, Error *error);

/* The free bytes on the disk that holds a file; infinity if that cannot be told. */
double free_disk_space(const char *path);
