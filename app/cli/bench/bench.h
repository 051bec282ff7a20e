#pragma once

#include "app/include/evotrade.h"

/* As evotrade_run, for a request of `bench`, which reaches inside the library. */
EvotradeStatus run_bench(EvotradeRequest *request);
