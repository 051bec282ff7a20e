#include "app/core/verdict/unreachable.h"

#include <stdio.h>
#include <string.h>

#include "app/core/trading/quantile.h"
#include "app/core/verdict/cost_columns.h"
#include "app/core/verdict/defects.h"
#include "app/core/verdict/what_if.h"
#include "data/base/memory.h"

typedef struct {
    const SkillRows *rows;
    const Replay *replay;
    const Skill *skill;
    double level;
    MarketDefects *defects; /* [markets] */
    uint8_t **suspects;     /* [markets][bar of the test] */
    Doubt *doubt;
} Inquiry;

/* What the suspect bars are, as shares of the whole test's. */
typedef struct {
    double bars, profit;
    bool is_decisive;
} Stake;

static void clear_suspects(const Inquiry *inquiry) {
    for (uint32_t m = 0; m < inquiry->replay->markets->count; m++)
        memset(inquiry->suspects[m], 0, inquiry->replay->traded->ranges[m].count);
}

/* A wrong price spoils the return into its bar and the return out of it. */
static void suspect_around(const Inquiry *inquiry, uint32_t market, uint32_t i) {
    uint32_t count = inquiry->replay->traded->ranges[market].count;
    for (uint32_t near = i - (i > 0); near <= i + 1 && near < count; near++) inquiry->suspects[market][near] = 1;
}

/* They decide if they made half of the profit or of the skill; or a quarter, if the rest is no edge. */
static bool weigh_suspects(const Inquiry *inquiry, Stake *stake, Error *error) {
    const Replay *replay = inquiry->replay;
    double all = 0, theirs = 0, count = 0;
    *stake = (Stake){0};
    for (uint32_t m = 0; m < replay->markets->count; m++) {
        Range range = replay->traded->ranges[m];
        for (uint32_t i = 0; i + 1 < range.count; i++) {
            double gain =
                replay->share * replay->parts[m].held[i] * return_from_open(replay->markets, m, range.first + i);
            all += gain;
            theirs += inquiry->suspects[m][i] ? gain : 0;
            count += inquiry->suspects[m][i];
        }
    }
    if (!(theirs > 0)) return true;
    Skill rest;
    TRY(skill_measure(inquiry->rows, (SkillVariant){.left_out = inquiry->suspects}, &rest, error));
    stake->bars = count / replay->traded->bar_count;
    stake->profit = theirs / fmax(all, theirs);
    double share = fmax(stake->profit, 1 - rest.statistic / inquiry->skill->statistic);
    bool rest_fails = rest.p_value > inquiry->level || theirs > curve_log_return(replay_curve(replay));
    stake->is_decisive = share >= 0.5 || (share >= 0.25 && rest_fails);
    return true;
}

/* A true edge that is slow enough to trade keeps nearly all its strength. */
static bool survives_a_late_fill(const Inquiry *inquiry, bool *survives, Error *error) {
    Skill late;
    TRY(skill_measure(inquiry->rows, (SkillVariant){.is_late = true}, &late, error));
    *survives = late.statistic >= 0.8 * inquiry->skill->statistic && late.p_value <= inquiry->level;
    return true;
}

static bool check_defect(const Inquiry *inquiry, Defect defect, Error *error) {
    const Markets *markets = inquiry->replay->markets;
    uint32_t richest = markets->count;
    clear_suspects(inquiry);
    for (uint32_t m = 0; m < markets->count; m++) {
        Range range = inquiry->replay->traded->ranges[m];
        const MarketReplay *parts = inquiry->replay->parts;
        if (!inquiry->defects[m].of[defect].found) continue;
        if (richest == markets->count || parts[m].activity.profit > parts[richest].activity.profit) richest = m;
        for (uint32_t i = 0; i < range.count; i++)
            if (defect_is_at(defect, &markets->bars[m], range.first + i)) suspect_around(inquiry, m, i);
    }
    if (richest == markets->count) return true;
    Stake stake;
    bool survives = false;
    TRY(weigh_suspects(inquiry, &stake, error));
    if (stake.is_decisive && defect == DEFECT_STALE_OPENS) TRY(survives_a_late_fill(inquiry, &survives, error));
    if (!stake.is_decisive || survives) return true;
    char cause[DOUBT_SIZE - 200];
    defect_describe(defect, &inquiry->defects[richest].of[defect], &markets->bars[richest], cause, sizeof cause);
    snprintf(inquiry->doubt->text, DOUBT_SIZE, "The %s: %s. %s",
             defect == DEFECT_STALE_OPENS ? "edge is gone with fills one bar later" : "profit rests on doubtful data",
             cause, DEFECT_CURES[defect]);
    return true;
}

/* Spreads change over the years, so each is compared with the median of its own stretch of bars. */
static void suspect_wide_spreads(const Inquiry *inquiry, uint32_t market) {
    enum { STRETCH = 500 };
    Range range = inquiry->replay->traded->ranges[market];
    const double *spread = known_spread(&inquiry->replay->markets->bars[market]);
    for (uint32_t first = 0; spread && first < range.count; first += STRETCH) {
        double sorted[STRETCH], mean = 0;
        uint32_t count = MIN(STRETCH, range.count), start = MIN(first, range.count - count);
        memcpy(sorted, spread + range.first + start, count * sizeof *sorted);
        for (uint32_t i = 0; i < count; i++) mean += sorted[i] / count;
        double median = quantile_of(sorted, count, 0.5), usual = median > 0 ? median : mean;
        for (uint32_t i = first; i < start + count; i++)
            if (spread[range.first + i] > 2 * usual) suspect_around(inquiry, market, i);
    }
}

static bool mostly_has_volume(const Bars *bars) {
    uint32_t count = 0;
    for (uint32_t bar = 0; bar < bars->count; bar++) count += bars->volume[bar] > 0;
    return count > bars->count / 2;
}

/* With no volumes to go by, a flat bar at the close before is one in which nothing traded. */
static void suspect_idle_bars(const Inquiry *inquiry, uint32_t market) {
    const Bars *bars = &inquiry->replay->markets->bars[market];
    Range range = inquiry->replay->traded->ranges[market];
    bool has_volume = mostly_has_volume(bars);
    for (uint32_t i = 0, bar = range.first; i < range.count; i++, bar++) {
        bool is_still = bar > 0 && bars->high[bar] == bars->low[bar] && bars->close[bar] == bars->close[bar - 1];
        if (has_volume ? bars->volume[bar] == 0 : is_still) suspect_around(inquiry, market, i);
    }
}

/* Such bars are found in sound data too, so they must have made more than their share. */
static bool check_odd_bars(const Inquiry *inquiry, void (*suspect)(const Inquiry *, uint32_t), const char *kind,
                           const char *cure, Error *error) {
    Stake stake;
    clear_suspects(inquiry);
    for (uint32_t m = 0; m < inquiry->replay->markets->count; m++) suspect(inquiry, m);
    TRY(weigh_suspects(inquiry, &stake, error));
    if (stake.is_decisive && stake.profit > fmin(1.5 * stake.bars, 0.9))
        snprintf(inquiry->doubt->text, DOUBT_SIZE,
                 "The %s of bars at or beside %s made %s of the profit before costs, at prices that could hardly be "
                 "traded. %s",
                 format_percent(stake.bars, stake.bars < 0.1 ? 1 : 0).text, kind, format_percent(stake.profit, 0).text,
                 cure);
    return true;
}

static bool check_charged(const Inquiry *inquiry, const ChargedMarkets *charged, Error *error) {
    Performance performance;
    Skill skill = *inquiry->skill;
    if (!charged->has_spread && !charged->has_funding) return true;
    TRY(performance_of(&charged->markets, inquiry->rows->test->targets, &performance, error));
    if (charged->has_funding)
        TRY(skill_measure(inquiry->rows, (SkillVariant){.markets = &charged->markets}, &skill, error));
    bool loses = !(performance.log_return > 0);
    const char *columns = !charged->has_funding ? "spread" : charged->has_spread ? "spread and funding" : "funding";
    if (loses || skill.p_value > fmax(inquiry->level, inquiry->skill->p_value))
        snprintf(inquiry->doubt->text, DOUBT_SIZE,
                 "The %s is gone once the file's %s is charged, which it was not. Name the column in the setting for "
                 "the %s.",
                 loses ? "profit" : "edge", columns, columns);
    return true;
}

static bool check_cost_columns(const Inquiry *inquiry, Error *error) {
    ChargedMarkets charged;
    bool ok =
        charged_markets_create(&charged, inquiry->replay->markets, error) && check_charged(inquiry, &charged, error);
    charged_markets_destroy(&charged);
    return ok;
}

static bool inquire(const Inquiry *inquiry, Error *error) {
    static const FeatureSet NO_FEATURES = {0};
    const Markets *markets = inquiry->replay->markets;
    const FeatureSet *features = inquiry->rows->test->features;
    const char *doubt = inquiry->doubt->text;
    TRY(defects_find(inquiry->defects, markets->bars, markets->count, features ? features : &NO_FEATURES, error));
    for (Defect defect = 0; !*doubt && defect < DEFECT_COUNT; defect++) TRY(check_defect(inquiry, defect, error));
    if (!*doubt)
        TRY(check_odd_bars(inquiry, suspect_wide_spreads, "an unusually wide spread",
                           "Use prices midway between the bid and the ask, or a session that leaves those bars out.",
                           error));
    if (!*doubt)
        TRY(check_odd_bars(inquiry, suspect_idle_bars, "a bar in which nothing traded",
                           "Drop the rows in which nothing traded.", error));
    return *doubt || check_cost_columns(inquiry, error);
}

bool find_unreachable_profit(const SkillRows *rows, const Skill *skill, double level, Doubt *doubt, Error *error) {
    const Replay *replay = rows->test->replay;
    uint32_t count = replay->markets->count;
    Inquiry inquiry = {rows, replay, skill, level, .doubt = doubt};
    *doubt->text = '\0';
    bool ok = ALLOCATE(inquiry.defects, count, error) && ALLOCATE(inquiry.suspects, count, error);
    for (uint32_t m = 0; ok && m < count; m++)
        ok = ALLOCATE(inquiry.suspects[m], replay->traded->ranges[m].count, error);
    ok = ok && inquire(&inquiry, error);
    for (uint32_t m = 0; inquiry.suspects && m < count; m++) memory_free(inquiry.suspects[m]);
    memory_free(inquiry.suspects);
    memory_free(inquiry.defects);
    return ok;
}

uint32_t count_idle_fills(const Replay *replay) {
    uint32_t count = 0;
    for (uint32_t m = 0; m < replay->markets->count; m++) {
        const Bars *bars = &replay->markets->bars[m];
        const double *held = replay->parts[m].held;
        Range range = replay->traded->ranges[m];
        if (!mostly_has_volume(bars)) continue;
        for (uint32_t i = 1, bar = range.first + 1; i < range.count; i++, bar++)
            count += held[i] != held[i - 1] && bars->volume[bar] == 0 && bars->high[bar] == bars->low[bar];
    }
    return count;
}
