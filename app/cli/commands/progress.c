#include "app/cli/commands/progress.h"

#include <math.h>

#include "app/cli/commands/signals.h"
#include "app/cli/output/console.h"
#include "data/base/text.h"

static const double SECONDS_BETWEEN_LINES = 0.1;

static void print_progress_line(const Progress *progress) {
    const Settings *settings = progress->settings;
    const Champion *champion = search_champion(progress->search, 0);
    uint32_t generation = search_generation(progress->search);
    double rate = progress->generations_done / progress->seconds, left = (settings->generations - generation) / rate;
    if (settings->time_budget > 0) left = fmax(fmin(left, settings->time_budget - progress->seconds), 0);
    print_progress("generation %u/%u  %s networks/s  %s left  train %s  validation %s", generation,
                   settings->generations, format_count(rate * settings->islands * settings->evolution.population).text,
                   format_duration(left).text, format_decimal(champion->fitness, 2).text,
                   format_decimal(champion->validation_fitness, 2).text);
}

bool show_progress(void *shown_at, const Progress *progress) {
    double *last = shown_at;
    if (progress->generations_done == 1 || progress->seconds - *last >= SECONDS_BETWEEN_LINES) {
        *last = progress->seconds;
        print_progress_line(progress);
    }
    return !signals_received();
}
