#include "app/core/strategy/halves.h"
#include "data/base/memory.h"
#include "gpu/panel.h"
#include "tests/support/check.h"

enum { DAYS = 3000, ISLANDS = 8 };

static Error error;
static int64_t days[DAYS];

static Timeline rows_of(uint32_t first, uint32_t count) {
    for (uint32_t i = 0; i < DAYS; i++) days[i] = i * MICROSECONDS_A_DAY;
    return (Timeline){.count = count, .time = days + first};
}

static Halves draw(Timeline rows, uint32_t islands, uint64_t seed, const Halves *inherited) {
    Halves halves;
    assert_ok(halves_draw(&halves, &rows, islands, (Random){seed, 0}, inherited, &error), error);
    return halves;
}

static void an_island_has_seen_half_of_the_time_and_just_what_it_trains_on(void **state) {
    (void)state;
    Timeline rows = rows_of(0, DAYS);
    Halves halves = draw(rows, ISLANDS, 1, NULL);
    for (uint32_t island = 0; island < ISLANDS; island++) {
        double seen = 0;
        for (uint32_t row = 0; row < DAYS; row++) {
            bool has_seen = island_has_seen(&halves, island, days[row]);
            assert_int_equal(has_seen, island_trains_on(&halves, island, &rows, row / BLOCK_ROWS));
            seen += has_seen;
        }
        assert_near(seen / DAYS, 0.5, 0.05);
        assert_false(island_has_seen(&halves, island, days[DAYS - 1] + MICROSECONDS_A_DAY));
    }
    halves_destroy(&halves);
}

/* The heir's history starts within a block of its ancestor's, so their blocks straddle each other. */
static void an_heir_holds_out_no_time_that_it_or_its_ancestor_trained_on(void **state) {
    (void)state;
    Timeline later = rows_of(517, DAYS - 517);
    Halves ancestors = draw(rows_of(0, 2000), ISLANDS, 1, NULL), heirs = draw(later, 2 * ISLANDS, 2, &ancestors);
    for (uint32_t island = 0; island < 2 * ISLANDS; island++) {
        double held_out = 0;
        for (uint32_t day = 0; day < DAYS; day++) {
            if (island_has_seen(&heirs, island, days[day])) continue;
            assert_false(island_has_seen(&ancestors, island % ISLANDS, days[day]));
            assert_false(day >= 517 && island_trains_on(&heirs, island, &later, (day - 517) / BLOCK_ROWS));
            held_out++;
        }
        assert_true(held_out > 0.3 * DAYS);
    }
    halves_destroy(&ancestors);
    halves_destroy(&heirs);
}

static void stored_halves_read_back_and_any_that_are_cut_short_are_refused(void **state) {
    (void)state;
    Halves halves = draw(rows_of(0, 700), 2, 1, NULL), read;
    Buffer bytes = {0};
    halves_write(&halves, &bytes);
    for (size_t size = 0; size < bytes.size; size++) {
        assert_fails_with(halves_read(&read, (Cursor){bytes.bytes, size, false}, &error), error, "damaged");
        halves_destroy(&read);
    }
    assert_ok(halves_read(&read, (Cursor){bytes.bytes, bytes.size, false}, &error), error);
    for (uint32_t day = 0; day < 700; day++)
        assert_int_equal(island_has_seen(&read, 1, days[day]), island_has_seen(&halves, 1, days[day]));
    halves_destroy(&read);
    halves_destroy(&halves);
    buffer_destroy(&bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_island_has_seen_half_of_the_time_and_just_what_it_trains_on),
        cmocka_unit_test(an_heir_holds_out_no_time_that_it_or_its_ancestor_trained_on),
        cmocka_unit_test(stored_halves_read_back_and_any_that_are_cut_short_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
