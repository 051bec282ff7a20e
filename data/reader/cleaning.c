#include "data/reader/cleaning.h"

#include <string.h>

#include "data/reader/bar_times.h"
#include "data/reader/jobs.h"
#include "data/reader/market_names.h"
#include "data/reader/prices.h"

typedef struct {
    Contents *contents;
    const Choices *choices;
} FileCleaning;

/* A piece with no symbol is judged once it is joined. */
static bool drop_unwanted(Contents *contents, const Choices *choices, Error *error) {
    SeriesList *list = &contents->list;
    for (Series *series = list->items; series != series_list_end(list); series++) {
        series->written = contents->written;
        series->has_siblings = list->count > 1;
        series->is_dropped =
            !selection_wants(&choices->selection, series->symbol, contents->path) && (series->symbol || !choices->join);
        const char *name = series->symbol ? series->symbol : base_name(contents->path);
        if (series->is_dropped) buffer_append(&contents->unwanted_names, name, strlen(name) + 1);
    }
    series_list_compact(list);
    return buffer_check(&contents->unwanted_names, error);
}

static bool clean_series(void *context, size_t index, Error *error) {
    const FileCleaning *cleaning = context;
    Series *series = &cleaning->contents->list.items[index];
    return (settle_times(series, contents_zone(cleaning->contents, &cleaning->choices->zone), error) &&
            prices_clean(series, cleaning->contents->fitting_columns.bytes, error)) ||
           series_keep_refusal(series, error);
}

bool clean_contents(Contents *contents, const Choices *choices, Error *error) {
    SeriesList *list = &contents->list;
    TRY(drop_unwanted(contents, choices, error));
    if (list->count == 0 && contents->unwanted_names.size) return true;
    TRY(run_jobs(list->count, clean_series, &(FileCleaning){contents, choices}, error));
    const Series *refused = NULL;
    size_t left = 0;
    for (const Series *series = list->items; series != series_list_end(list); series++) {
        if (!refused && series->refusal) refused = series;
        left += series->count > 0 && !series->refusal;
    }
    const char *name = contents->origin.name;
    if (left == 0 && refused) return FAIL(error, "%s", refused->refusal);
    if (left == 0) return FAIL(error, "%s has no bars: every row lacks a time or a price above zero", name);
    for (Series *series = list->items; series != series_list_end(list); series++) {
        const char *symbol = series->symbol ? series->symbol : "a market";
        series->is_dropped = series->refusal || series->count == 0;
        if (series->refusal) {
            TRY(warn_left_out(&contents->warnings, symbol, series->refusal, error));
            continue;
        }
        TRY(warnings_add_all(&contents->warnings, &series->warnings, error));
        tallies_add(contents->warnings.tallies, series->warnings.tallies, 0);
        warnings_destroy(&series->warnings);
        if (series->count == 0)
            TRY(warnings_add(&contents->warnings, FLAW_MARKET_LEFT_OUT, error, "%s: %s has no bars, and is left out",
                             name, symbol));
    }
    series_list_compact(list);
    return true;
}
