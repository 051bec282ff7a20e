/* The progress line of a search. */
#pragma once

#include "app/workflow/training/evolve.h"

/* A Watcher that also stops the search at a signal. Its context is a double that starts as 0. */
bool show_progress(void *shown_at, const Progress *progress);
