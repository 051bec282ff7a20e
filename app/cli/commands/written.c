#include "app/cli/commands/written.h"

#include <string.h>

#include "app/cli/output/console.h"
#include "app/cli/output/file.h"
#include "app/cli/output/json.h"
#include "data/base/text.h"

bool write_result(const char *path, const Buffer *bytes, int64_t run_id, const Settings *settings, Error *error) {
    TRY(file_write(path, bytes, error));
    if (strcmp(path, "-") == 0) return true;
    print_note("Wrote %s (%s)", path, format_size((double)bytes->size).text);
    if (!settings->json) return true;
    Json json = JSON_INDENTED;
    json_begin_object(&json, NULL);
    if (run_id) json_put_integer(&json, "run_id", run_id);
    json_put_text(&json, "file", path);
    json_put_integer(&json, "bytes", (int64_t)bytes->size);
    json_end_object(&json);
    return json_print(&json, error);
}
