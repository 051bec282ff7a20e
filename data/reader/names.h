/* What a column's name says that it holds. */
#pragma once

#include <stdbool.h>

/* The roles that hold numbers come first. */
typedef enum {
    ROLE_OPEN,
    ROLE_HIGH,
    ROLE_LOW,
    ROLE_CLOSE,
    ROLE_VOLUME,
    ROLE_ADJUSTED_CLOSE,
    ROLE_TICK_VOLUME,
    NUMBER_ROLE_COUNT,
    ROLE_DATE = NUMBER_ROLE_COUNT, /* with or without a time of day */
    ROLE_CLOCK,                    /* a time of day, or by its name perhaps a whole date */
    ROLE_SYMBOL,
    ROLE_COUNT,
    ROLE_NONE = ROLE_COUNT,
} Role;

/* As `columns` spells them. */
extern const char *const ROLE_NAMES[ROLE_COUNT];

/* Of several columns with one role, the best fit wins. */
typedef enum {
    FIT_NONE,
    FIT_LETTER,    /* "c" */
    FIT_VAGUE,     /* "Price" */
    FIT_QUALIFIED, /* "SPY.Close", "Volume USD" */
    FIT_SECOND,    /* "Last" */
    FIT_EXACT,
} Fit;

typedef struct {
    Role role; /* never ROLE_ADJUSTED_CLOSE, which is ROLE_CLOSE with `adjusted` */
    Fit fit;
    bool adjusted;
} Meaning;

Meaning name_meaning(const char *name);
