/* Which of a file's columns plays which role. */
#pragma once

#include "data/base/buffer.h"
#include "data/reader/detect.h"

#define NO_COLUMN UINT32_MAX

/* One market's columns; a file of side-by-side tickers has several groups. */
typedef struct {
    const char *ticker; /* or NULL */
    uint32_t member_count;
    const uint32_t *members; /* [member_count] the columns under the ticker, or all */
    uint32_t field_count;
    uint32_t *fields; /* [field_count] columns: one or NO_COLUMN for each role that holds numbers, then the extras */
} Group;

/* Whether a series keeps values for the field. It has all of a bar's, whether or not the file does. */
static inline bool group_stores(const Group *group, uint32_t field) {
    return field <= ROLE_VOLUME || group->fields[field] != NO_COLUMN;
}

typedef struct {
    const Detected *detected;
    uint32_t date, clock, symbol; /* columns; only the date is sure to be there */
    TimeForm form;
    bool by_position;     /* the prices' roles were taken from their order */
    bool extras_left_out; /* beyond the limit */
    uint32_t group_count;
    Group *groups;
    uint32_t *members; /* which the groups point into */
} Layout;

/* `detected` must outlive the layout. The caller destroys it, after a failure too. Errors do not name the file. */
MUST_CHECK bool layout_create(Layout *layout, const Detected *detected, const Choices *choices, Error *error);
void layout_destroy(Layout *layout);

/* The rest of layout_create, for a layout that has its `detected`, date, clock and symbol already. */
MUST_CHECK bool layout_assign_numbers(Layout *layout, const Choices *choices, Error *error);

/* Writes the first group's roles as `columns` would take them. */
void layout_describe(const Layout *layout, Buffer *text);
