#include "app/workflow/records/stored_committee.h"

#include <inttypes.h>

#include "app/core/strategy/formula.h"
#include "app/formats/json/strategy_json.h"
#include "app/workflow/records/network_ids.h"

bool committee_save(Database *database, int64_t run_id, const SearchSettings *settings, uint32_t generation,
                    const Strategy *strategy, Error *error) {
    const Committee *committee = &strategy->committee;
    Buffer text = {0};
    bool ok = strategy_append_champion(&text, strategy, error) &&
              database_add_committee(database, run_id, text.bytes, committee->score, error);
    for (uint32_t place = 0; ok && place < committee->count; place++) {
        const Member *member = &committee->members[place];
        CommitteeMemberRow row = {.island = member->island,
                                  .weight = member->weight,
                                  .held_out_score = member->held_out_score,
                                  .hedged = member->hedged};
        if (member->kind == MEMBER_NETWORK)
            row.network_id = network_id_of(settings, (IslandKey){run_id, generation, member->island}, member->place);
        buffer_clear(&text);
        ok = append_member_formula(&text, strategy, member, error) && buffer_check(&text, error);
        row.formula = text.bytes;
        ok = ok && database_add_member(database, run_id, place, &row, error);
    }
    buffer_destroy(&text);
    return ok;
}

bool halves_save(Database *database, int64_t run_id, const Halves *halves, Error *error) {
    Buffer bytes = {0};
    halves_write(halves, &bytes);
    bool ok = buffer_check(&bytes, error) && database_set_halves(database, run_id, &bytes, error);
    buffer_destroy(&bytes);
    return ok;
}

bool halves_load(Database *database, int64_t run_id, Halves *halves, Error *error) {
    Buffer bytes = {0};
    *halves = (Halves){0};
    bool ok = database_load_halves(database, run_id, &bytes, error) &&
              (bytes.size > 0 || FAIL(error, "run %" PRId64 " is not a committee's", run_id)) &&
              halves_read(halves, (Cursor){bytes.bytes, bytes.size, false}, error);
    buffer_destroy(&bytes);
    return ok;
}
