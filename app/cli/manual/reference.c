#include "app/cli/manual/manual.h"

static const char INTRODUCTION[] =
    "# Settings\n\n"
    "The build writes this page from `app/workflow/settings/table.c`, as `manual/settings.md` in its folder.\n\n"
    "Each flag is also a key of the INI file that `--config` names, as in `stop-loss = 2%`. Flags beat the file, and\n"
    "an unknown key is an error. A run's settings are stored with it, and `resume` refuses a change to those that\n"
    "would change its results.\n";

void write_reference(Buffer *page) {
    buffer_append_text(page, INTRODUCTION);
    for (const Setting *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++) {
        if (starts_section(setting))
            buffer_printf(page, "\n## %s\n\n| Flag | Meaning | Range | Commands |\n| --- | --- | --- | --- |\n",
                          setting->section);
        buffer_printf(page, "| `--%s`", setting->name);
        if (setting->letter) buffer_printf(page, ", `-%c`", setting->letter);
        if (setting->argument) buffer_append_text(page, " ");
        for (const char *c = setting->argument; c && *c; c++) buffer_printf(page, "%s%c", *c == '|' ? "\\" : "", *c);
        buffer_append_text(page, " | ");
        setting_describe(setting, page);
        buffer_append_text(page, " | ");
        if (!setting->choices) setting_describe_range(setting, page);
        buffer_append_text(page, " | ");
        list_commands_of(setting, page);
        buffer_append_text(page, " |\n");
    }
}
