#include "app/workflow/show/explanation.h"

#include <stdlib.h>

#include "app/core/strategy/formula.h"
#include "app/formats/text/table.h"
#include "data/base/memory.h"
#include "data/base/text.h"

enum { SHOWN_MEMBERS = 5, SHOWN_DRIVERS = 5 };

static double trend_share(const Committee *committee) {
    for (uint32_t k = 0; k < committee->count; k++)
        if (committee->members[k].kind == MEMBER_TREND) return committee->members[k].weight;
    return 0;
}

static bool put_committee(Json *json, const Strategy *strategy, Buffer *formula, Error *error) {
    const Committee *committee = &strategy->committee;
    json_begin_object(json, "committee");
    json_put_number(json, "score", committee->score);
    json_put_number(json, "holding", committee->holding);
    json_put_number(json, "trend", trend_share(committee));
    json_begin_object(json, "drivers");
    for (uint32_t f = 0; f < strategy->features.count; f++)
        json_put_number(json, strategy->features.features[f].name, committee->drivers[f]);
    json_end_object(json);
    json_begin_array(json, "members");
    for (const Member *member = committee->members; member < committee->members + committee->count; member++) {
        buffer_clear(formula);
        TRY(append_member_formula(formula, strategy, member, error));
        json_begin_object(json, NULL);
        json_put_number(json, "island", member->kind == MEMBER_NETWORK ? (double)member->island : NAN);
        json_put_number(json, "weight", member->weight);
        json_put_number(json, "held_out_score", member->held_out_score);
        json_put_bool(json, "hedged", member->hedged);
        json_put_text(json, "formula", formula->bytes);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
    return true;
}

static bool put_rule(Json *json, const Strategy *strategy, Buffer *formula, Error *error) {
    json_begin_object(json, "rule");
    for (Decision output = 0; output < output_count_for(strategy->terms.rules.positions); output++) {
        buffer_clear(formula);
        TRY(append_output_formula(formula, strategy, output, error));
        json_put_text(json, DECISION_NAMES[output], formula->bytes);
    }
    json_end_object(json);
    return true;
}

bool explanation_put_members(Json *json, const Strategy *strategy, Error *error) {
    Buffer formula = {0};
    json_put_null(json, "committee");
    json_put_null(json, "rule");
    bool ok = !strategy_is_complete(strategy) ||
              (strategy->model == MODEL_COMMITTEE ? put_committee : put_rule)(json, strategy, &formula, error);
    buffer_destroy(&formula);
    return ok;
}

typedef struct {
    double share;
    uint32_t index;
} RankedShare;

static int largest_first(const void *left, const void *right) {
    const RankedShare *a = left, *b = right;
    return a->share != b->share ? (a->share < b->share) - (a->share > b->share)
                                : (a->index > b->index) - (a->index < b->index);
}

static void page_drivers(Page *page, const Strategy *strategy) {
    const Committee *committee = &strategy->committee;
    RankedShare drivers[MAX_FEATURES];
    Buffer list = {0};
    for (uint32_t f = 0; f < strategy->features.count; f++) drivers[f] = (RankedShare){committee->drivers[f], f};
    qsort(drivers, strategy->features.count, sizeof *drivers, largest_first);
    buffer_append_text(&list, "");
    for (uint32_t i = 0; i < MIN(strategy->features.count, SHOWN_DRIVERS) && drivers[i].share >= 0.005; i++)
        buffer_printf(&list, "%s %s, ", strategy->features.features[drivers[i].index].name,
                      format_percent(drivers[i].share, 0).text);
    if (!list.failed)
        page_paragraph(page, 0, "What drives its risk: %sthe trend rule %s. It falls back on holding for %s.",
                       list.bytes, format_percent(trend_share(committee), 0).text,
                       format_percent(committee->holding, 0).text);
    page->text.failed |= list.failed;
    buffer_destroy(&list);
}

static bool page_committee(Page *page, const Strategy *strategy, bool every_member, Buffer *formula, Error *error) {
    const Committee *committee = &strategy->committee;
    uint32_t weighted = 0;
    RankedShare *members;
    TRY(ALLOCATE(members, committee->count, error));
    for (uint32_t k = 0; k < committee->count; k++)
        if (committee->members[k].weight > 0) members[weighted++] = (RankedShare){committee->members[k].weight, k};
    qsort(members, weighted, sizeof *members, largest_first);
    uint32_t shown = every_member ? weighted : MIN(weighted, SHOWN_MEMBERS);
    page_styled(page, STYLE_BOLD, "Members: %u of %u have a weight%s", weighted, committee->count,
                shown < weighted ? "; the heaviest" : "");
    Table table = {.alignment = "rrll"};
    table_add_each(&table, "weight|held-out score|hedged|signal");
    bool ok = true;
    for (uint32_t i = 0; ok && i < shown; i++) {
        const Member *member = &committee->members[members[i].index];
        buffer_clear(formula);
        ok = append_member_formula(formula, strategy, member, error);
        table_add(&table, format_percent(member->weight, 0).text);
        table_add(&table, format_decimal(member->held_out_score, 2).text);
        table_add(&table, member->hedged ? "yes" : "no");
        table_add(&table, ok ? formula->bytes : "");
    }
    memory_free(members);
    if (shown) page_table(page, &table);
    if (shown) page_drivers(page, strategy);
    buffer_destroy(&table.cells);
    return ok;
}

static bool page_rule(Page *page, const Strategy *strategy, Buffer *formula, Error *error) {
    page_styled(page, STYLE_BOLD, "Rule: at each close, do whichever of these is largest");
    for (Decision output = 0; output < output_count_for(strategy->terms.rules.positions); output++) {
        buffer_clear(formula);
        TRY(append_output_formula(formula, strategy, output, error));
        page_line(page, "  %-4s  %s", DECISION_NAMES[output], formula->bytes);
    }
    return true;
}

bool page_explanation(Page *page, const Strategy *strategy, bool every_member, Error *error) {
    Buffer formula = {0};
    page_blank_line(page);
    bool ok = strategy->model == MODEL_COMMITTEE ? page_committee(page, strategy, every_member, &formula, error)
                                                 : page_rule(page, strategy, &formula, error);
    buffer_destroy(&formula);
    return ok;
}
