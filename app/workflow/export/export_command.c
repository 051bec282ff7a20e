/* `export`: a run's strategy, or a file's, in another form. */
#include <string.h>

#include "app/formats/export/export.h"
#include "app/workflow/markets/strategy_markets.h"
#include "data/base/text.h"

static bool choose_format(Task *task, const ExportFormat **format, Error *error) {
    const Settings *settings = &task->settings;
    const char *dot = strrchr(settings->output, '.');
    *format = export_format_find(*settings->format ? settings->format : dot ? dot + 1 : "");
    if (!*format && !*settings->format) {
        *format = export_format_find("json");
        if (dot && !strchr(dot, '/'))
            task_warn(task, "%s names no format, so the file will hold JSON; `format` chooses c, onnx or dot", dot);
    }
    return *format || FAIL_USAGE(error, "`format`: \"%s\" is not one of json, c, onnx and dot", settings->format);
}

static void hint_at_predict(Task *task, const char *path) {
    Buffer word = {0};
    append_for_shell(&word, path);
    if (!word.failed) task_hint(task, "Next: `predict FILE strategy=%s`", word.bytes);
    buffer_destroy(&word);
}

bool export_command(Task *task, Error *error) {
    const char *path = *task->settings.output ? task->settings.output : "-";
    const ExportFormat *format;
    RunStrategy source;
    Buffer bytes = {0};
    TRY(choose_format(task, &format, error));
    bool ok = load_strategy(task, LATEST_RUN, &source, error) && format->write(&bytes, &source, error);
    if (ok) {
        if (source.run_id) json_put_integer(&task->json, "run_id", source.run_id);
        run_strategy_put_verdict(&task->json, &source);
    }
    ok = ok && task_write_file(task, path, &bytes, error);
    if (ok && strcmp(path, "-") != 0) {
        task_note(task, "The verdict on this %s: %s", MODEL_NAMES[source.strategy.model],
                  run_strategy_verdict(&source));
        if (format == export_format_find("json")) hint_at_predict(task, path);
    }
    buffer_destroy(&bytes);
    strategy_destroy(&source.strategy);
    return ok;
}
