#include "data/reader/reading.h"

#include "data/base/memory.h"

void file_summary_destroy(FileSummary *summary) {
    memory_free(summary->name);
    memory_free(summary->columns);
    *summary = (FileSummary){0};
}

void reading_destroy(Reading *reading) {
    for (uint32_t i = 0; i < reading->market_count; i++) bars_destroy(&reading->markets[i]);
    for (uint32_t i = 0; i < reading->warning_count; i++) memory_free(reading->warnings[i]);
    for (uint32_t i = 0; i < reading->file_count; i++) file_summary_destroy(&reading->files[i]);
    void *owned[] = {reading->markets, reading->warnings, reading->warning_kinds, reading->files};
    for (size_t i = 0; i < COUNT_OF(owned); i++) memory_free(owned[i]);
    *reading = (Reading){0};
}
