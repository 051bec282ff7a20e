/* The networks of an exported C file, packed as every evaluator reads them, and a committee's sizing. */
#include "app/formats/export/c_text.h"
#include "data/base/memory.h"

#define CONSTANT_NAME(constant, name, value) #constant,
static const char *const ACTIVATION_CONSTANTS[] = {ACTIVATIONS(CONSTANT_NAME)};
static const char *const AGGREGATION_CONSTANTS[] = {"AGGREGATION_SUM", OTHER_AGGREGATIONS(CONSTANT_NAME)};
static const char *const MEMBER_CONSTANTS[MEMBER_KIND_COUNT] = {"MEMBER_NETWORK", "MEMBER_HOLD", "MEMBER_TREND"};

static void append_rows(Buffer *file, const Networks *packed) {
    uint32_t count = packed->first_row[packed->count], slots = 1;
    for (uint32_t i = 0; i < packed->count; i++) slots = MAX(slots, packed->slot_count[i]);
    buffer_printf(file, "\nenum { SLOT_COUNT = %u };\nstatic const Row ROWS[] = {\n", slots);
    for (const Row *row = packed->rows; row < packed->rows + count; row++)
        buffer_printf(file, "    {%aF, %u, %s, %s}, /* bias %.4g */\n", (double)row->bias, row->slot,
                      ACTIVATION_CONSTANTS[row->activation], AGGREGATION_CONSTANTS[row->aggregation],
                      (double)row->bias);
    buffer_append_text(file, "};\n\nstatic const uint32_t FIRST_CONNECTION[] = {");
    for (uint32_t i = 0; i <= count; i++)
        buffer_printf(file, "%s%u,", i % 16 ? " " : "\n    ", packed->first_connection[i]);
    buffer_append_text(file, "\n};\n");
}

static void append_connections(Buffer *file, const Networks *packed) {
    buffer_append_text(file, "\nstatic const Connection CONNECTIONS[] = {\n");
    for (uint32_t i = 0; i < packed->first_connection[packed->first_row[packed->count]]; i++) {
        Connection link = packed->connections[i];
        if (link.source < FIRST_SLOT_SOURCE)
            buffer_printf(file, "    {INPUT(%u, %u), ", input_feature(link.source), input_lag(link.source));
        else
            buffer_printf(file, "    {SLOT(%u), ", link.source - FIRST_SLOT_SOURCE);
        buffer_printf(file, "%aF}, /* %.4g */\n", (double)link.weight, (double)link.weight);
    }
    buffer_append_text(file, "    {0, 0}, /* unused: an array may not be empty */\n};\n");
}

static void append_members(Buffer *file, const Member *members, const Networks *packed) {
    buffer_printf(file, "\nenum { MEMBER_COUNT = %u };\nstatic const StrategyMember MEMBERS[] = {\n", packed->count);
    for (uint32_t i = 0; i < packed->count; i++)
        buffer_printf(file, "    {%s, %u, %u, %d, %a}, /* weight %.3f */\n", MEMBER_CONSTANTS[members[i].kind],
                      packed->first_row[i], network_rows(packed, i), members[i].hedged, members[i].factor,
                      members[i].weight);
    buffer_append_text(file, "};\n");
}

static void append_sizing(Buffer *file, const Committee *committee) {
    const Sizing *sizing = &committee->sizing;
    buffer_printf(file,
                  "\n#define TREND_BARS %u\nstatic const Sizing SIZING = {\n    .positions = (Positions)%d,\n"
                  "    .risk = %a,\n    .max_leverage = %a,\n    .buffer = %a,\n    .correlation = %a,\n"
                  "    .least_deviation = %a,\n    .usual_signal = %a,\n    .calibration = %a,\n",
                  committee->trend_bars, (int)sizing->positions, sizing->risk, sizing->max_leverage, sizing->buffer,
                  sizing->correlation, sizing->least_deviation, sizing->usual_signal, sizing->calibration);
    for (int i = 0; i < SIGNAL_PRODUCTS; i++)
        buffer_printf(file, "    .common[%d] = %a,\n    .own[%d] = %a,\n", i, sizing->common[i], i, sizing->own[i]);
    buffer_append_text(file, "};\n");
}

bool append_network_tables(Buffer *file, const Strategy *strategy, Error *error) {
    Member champion = {MEMBER_NETWORK, .weight = 1, .factor = 1, .genome = strategy->genome};
    bool is_committee = strategy->model == MODEL_COMMITTEE;
    const Committee *committee = is_committee ? &strategy->committee : &(Committee){.count = 1, .members = &champion};
    Packer packer = {0};
    bool ok = committee_pack(committee, &packer, error);
    if (ok) {
        append_rows(file, &packer.networks);
        append_connections(file, &packer.networks);
        append_members(file, committee->members, &packer.networks);
        if (is_committee) append_sizing(file, committee);
    }
    packer_destroy(&packer);
    return ok;
}
