/* Markets by the names that users call them. */
#pragma once

#include "data/bars.h"
#include "data/base/buffer.h"
#include "data/reader/name_index.h"

enum { STEM_SIZE = 256 };

const char *base_name(const char *path);

/* Whether the name ends as that of a file of prices does, such as in .csv or .gz. */
bool has_data_extension(const char *name);

/* "prices/SPY.csv.gz" gives "SPY". Empty for a name with no such ending. */
void file_stem(const char *path, char stem[STEM_SIZE]);

/* Finds a market by its name or, if it is named after a file, by the file's stem. Starts as {0}. */
typedef struct {
    NameIndex numbers;
    char (*stems)[STEM_SIZE];
} MarketIndex;

/* `markets` must outlive the index. The caller destroys it, after a failure too. */
MUST_CHECK bool market_index_create(MarketIndex *index, const Bars *markets, uint32_t count, Error *error);
void market_index_destroy(MarketIndex *index);

/* The few names that are nearest to a mistyped one. Starts as {.word = word}. */
typedef struct {
    const char *word;
    const char *names[3]; /* the caller's */
    size_t distances[3];
} NearestNames;

void nearest_names_consider(NearestNames *nearest, const char *name);

/* Appends "did you mean A or B?" to a message, or "there are A, B..." if none is near. */
void nearest_names_append(const NearestNames *nearest, Error *message);
