#include <string.h>
#include <unistd.h>

#include "app/cli/commands/champion.h"
#include "app/cli/commands/commands.h"
#include "app/cli/commands/hints.h"
#include "app/cli/commands/written.h"
#include "app/cli/output/console.h"
#include "app/formats/export/export.h"

static bool choose_format(const Settings *settings, const ExportFormat **format, Error *error) {
    const char *dot = strrchr(settings->output, '.');
    *format = export_format_find(*settings->format ? settings->format : dot ? dot + 1 : "");
    if (!*format && !*settings->format) {
        *format = export_format_find("json");
        if (dot && !strchr(dot, '/'))
            print_warning("%s names no format, so the file will hold JSON; --format chooses c, onnx or dot", dot);
    }
    return *format || FAIL_USAGE(error, "--format: \"%s\" is not one of json, c, onnx and dot", settings->format);
}

bool command_export(const Invocation *invocation, Error *error) {
    const Settings *settings = &invocation->settings;
    const char *path = *settings->output ? settings->output : "-";
    const ExportFormat *format;
    TRY(choose_format(settings, &format, error));
    if (format->is_binary && strcmp(path, "-") == 0 && isatty(STDOUT_FILENO))
        return FAIL_USAGE(error, "%s is not text; name a file with -o", format->name);
    RunStrategy champion;
    Buffer bytes = {0};
    bool ok = load_champion(settings, LATEST_RUN, &champion, error) &&
              export_champion(format, &champion, &bytes, error) &&
              write_result(path, &bytes, champion.run_id, settings, error);
    if (ok && format == export_format_find("json") && strcmp(path, "-") != 0)
        print_next("predict FILE --strategy", (const char *[]){path, NULL});
    buffer_destroy(&bytes);
    strategy_destroy(&champion.strategy);
    return ok;
}
