#include "app/workflow/records/stored_verdicts.h"

#include <stdio.h>
#include <string.h>

static VerdictRow row_of(Verdict *verdict) {
    VerdictRow row = {.reason = verdict->reason,
                      .reason_size = REASON_SIZE,
                      .evidence = {EVIDENCE_COUNT, EVIDENCE_NAMES, verdict->evidence}};
    snprintf(row.finding, sizeof row.finding, "%s", FINDING_NAMES[verdict->finding]);
    return row;
}

bool verdict_save(Database *database, VerdictKey key, const Verdict *verdict, Error *error) {
    Verdict copy = *verdict;
    VerdictRow row = row_of(&copy);
    TRY(database_add_verdict(database, key, &row, error));
    for (uint32_t i = 0; i < verdict->caveat_count; i++)
        TRY(database_add_caveat(database, key, verdict->caveats[i], error));
    return true;
}

bool verdict_load(Database *database, VerdictKey key, Verdict *verdict, Error *error) {
    *verdict = verdict_untested("");
    VerdictRow row = row_of(verdict);
    TRY(database_load_verdict(database, key, &row, error));
    for (Finding finding = 0; finding < FINDING_COUNT; finding++)
        if (strcmp(row.finding, FINDING_NAMES[finding]) == 0) verdict->finding = finding;
    Buffer caveats = {0};
    bool ok = database_load_caveats(database, key, &caveats, error);
    for (size_t at = 0; ok && at < caveats.size; at += strlen(caveats.bytes + at) + 1)
        verdict_add_caveat(verdict, "%s", caveats.bytes + at);
    buffer_destroy(&caveats);
    return ok;
}

bool verdict_of_run(Database *database, int64_t run_id, Verdict *verdict, Error *error) {
    TRY(verdict_load(database, (VerdictKey){run_id, BASIS_TEST, 0}, verdict, error));
    if (!verdict_exists(verdict))
        *verdict = verdict_untested("The run has not finished. Its champion meets the test period only at the end.");
    return true;
}
