#include "app/cli/commands/hints.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "app/cli/output/console.h"
#include "data/base/text.h"

Hint hint_for(const char *command, int64_t run_id, const Settings *settings) {
    Hint hint;
    Buffer path = {0};
    bool usual = strcmp(settings->db, setting_find("db")->initial) == 0;
    append_for_shell(&path, settings->db);
    snprintf(hint.text, sizeof hint.text, "evotrade %s --run %" PRId64 "%s%s", command, run_id, usual ? "" : " --db ",
             usual         ? ""
             : path.failed ? "FILE"
                           : path.bytes);
    buffer_destroy(&path);
    return hint;
}

void print_next(const char *command, const char *const *words) {
    Buffer line = {0};
    buffer_append_text(&line, command);
    for (; *words; words++) {
        buffer_append_text(&line, " ");
        append_for_shell(&line, *words);
    }
    if (!line.failed) print_note("Next: evotrade %s", line.bytes);
    buffer_destroy(&line);
}
