#include "data/reader/bar_order.h"

#include <math.h>
#include <string.h>

#include "data/base/memory.h"

/* A bar's range is a few times the move to the next. The prices of different markets drift further apart. */
static const double MOST_MOVES_IN_RANGE = 6;

static uint32_t head_count(const Column *column) { return MIN(column->cells[CELL_NUMBER], HEAD_VALUES); }

/* Whether a column keeps in proportion to another, within `tolerance` from each row to the next. */
static bool column_follows(const Column *column, const Column *other, double tolerance) {
    uint32_t rows = MIN(head_count(column), head_count(other)), near = 0;
    for (uint32_t row = 1; row < rows; row++) {
        double own_move = column->head[row] * other->head[row - 1],
               other_move = other->head[row] * column->head[row - 1];
        near += fabs(own_move - other_move) < tolerance * fabs(other_move);
    }
    return 4 * near + 3 >= 3 * rows;
}

/* As an adjusted close or an average price is, and a volume that never changes is not. */
static bool is_second_price(const Column *column, const Column *close) {
    return column->rises + column->falls > 0 && column_follows(column, close, 0.03);
}

/* Which of the four is the highest, or with a sign of -1 the lowest, in nearly every row; 4 if none is. */
static uint32_t find_extreme(const Column *four, uint32_t rows, double sign) {
    uint32_t best = 4, most = rows - rows / 10 - 1;
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t wins = 0;
        for (uint32_t row = 0; row < rows; row++) {
            bool is_extreme = true;
            for (uint32_t k = 0; k < 4; k++) is_extreme &= sign * four[i].head[row] >= sign * four[k].head[row];
            wins += is_extreme;
        }
        if (wins > most) best = i;
        most = MAX(most, wins);
    }
    return best;
}

/* The sum of the steps from each row of one column to the next row of another. */
static double sum_of_steps(const Column *from, const Column *to, uint32_t rows) {
    double sum = 0;
    for (uint32_t row = 1; row < rows; row++) sum += fabs(to->head[row] - from->head[row - 1]);
    return sum;
}

static bool order_four(const Column *four, bool newest_first, uint32_t order[4]) {
    uint32_t rows = head_count(four);
    for (uint32_t i = 0; i < 4; i++)
        if (rows == 0 || head_count(&four[i]) != rows || !column_follows(&four[i], four, 0.25)) return false;
    uint32_t high = find_extreme(four, rows, 1), low = find_extreme(four, rows, -1), others[2], count = 0;
    if (high == 4 || low == 4 || high == low) return false;
    for (uint32_t i = 0; i < 4; i++)
        if (i != high && i != low) others[count++] = i;
    const Column *first = &four[others[0]], *second = &four[others[1]];
    double ranges = 0;
    for (uint32_t row = 1; row < rows; row++) ranges += four[high].head[row] - four[low].head[row];
    if (ranges > MOST_MOVES_IN_RANGE * sum_of_steps(second, second, rows)) return false;
    /* A bar opens near the last close. */
    double forward = sum_of_steps(second, first, rows), backward = sum_of_steps(first, second, rows);
    bool swapped = newest_first ? forward < backward : backward < forward;
    order[ROLE_OPEN] = others[swapped];
    order[ROLE_HIGH] = high;
    order[ROLE_LOW] = low;
    order[ROLE_CLOSE] = others[!swapped];
    return true;
}

bool find_bar_order(const Detected *detected, uint32_t date, uint32_t columns[4]) {
    bool newest_first = detected->columns[date].later < detected->columns[date].earlier;
    for (uint32_t first = 0; first + 4 <= detected->column_count; first++) {
        if (!order_four(&detected->columns[first], newest_first, columns)) continue;
        for (int i = 0; i < 4; i++) columns[i] += first;
        return true;
    }
    return false;
}

static const char *key_name(const Layout *layout, uint32_t column) {
    if (column == layout->date) return layout->clock == NO_COLUMN ? "time" : "date";
    return column == layout->clock ? "time" : "symbol";
}

void describe_fitting_order(const Layout *layout, Buffer *text) {
    const Detected *detected = layout->detected;
    uint32_t fields[ROLE_VOLUME + 1];
    if (!find_bar_order(detected, layout->date, fields)) return;
    /* The volume has its name, or else it is the first number after the prices that is no price. */
    fields[ROLE_VOLUME] = NO_COLUMN;
    for (uint32_t i = detected->column_count; i-- > MAX(MAX(fields[0], fields[1]), MAX(fields[2], fields[3])) + 1;) {
        const Column *column = &detected->columns[i];
        if (column_is(column, CELL_NUMBER) && !is_key_column(layout, i) &&
            !is_second_price(column, &detected->columns[fields[ROLE_CLOSE]]))
            fields[ROLE_VOLUME] = i;
    }
    for (uint32_t i = 0; i < detected->column_count; i++)
        if (detected->columns[i].meaning.role == ROLE_VOLUME) fields[ROLE_VOLUME] = NO_COLUMN;
    for (uint32_t i = 0; i < detected->column_count; i++) {
        const Column *column = &detected->columns[i];
        bool keeps_name = *column->name && !strpbrk(column->name, ",= `") && column->meaning.role > ROLE_CLOSE;
        const char *name = is_key_column(layout, i) ? key_name(layout, i) : keeps_name ? column->name : "-";
        if (column->meaning.role == ROLE_VOLUME && !keeps_name) name = "volume";
        for (int role = 0; role <= ROLE_VOLUME; role++)
            if (fields[role] == i) name = ROLE_NAMES[role];
        buffer_printf(text, "%s%s", i ? "," : "", name);
    }
}
