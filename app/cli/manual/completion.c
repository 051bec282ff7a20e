#include "app/cli/manual/manual.h"

extern const char COMPLETION_SCRIPT[];

void write_completion(Buffer *page) {
    buffer_printf(page, "%s\n", COMPLETION_SCRIPT);
    for (const Command *command = COMMANDS; command < COMMANDS + COMMAND_COUNT; command++) {
        buffer_printf(page, "_evotrade_flags[%s]='", command->name);
        for (const Setting *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++)
            if (lists_setting(command, setting)) buffer_printf(page, " --%s", setting->name);
        buffer_append_text(page, "'\n");
    }
    for (const Setting *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++) {
        if (!setting->choices) continue;
        buffer_printf(page, "_evotrade_choices[--%s]='", setting->name);
        for (size_t i = 0; i < setting->choice_count; i++) buffer_printf(page, " %s", setting->choices[i]);
        buffer_append_text(page, "'\n");
    }
}
