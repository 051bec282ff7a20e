#include "app/cli/commands/help.h"

#include <string.h>

#include "app/cli/output/console.h"
#include "data/base/text.h"

bool command_find(const char *name, const Command **command, Error *error) {
    Suggestion suggestion = {.word = name};
    for (*command = COMMANDS; *command < COMMANDS + COMMAND_COUNT; ++*command) {
        if (strcmp((*command)->name, name) == 0) return true;
        suggestion_consider(&suggestion, (*command)->name);
    }
    if (strchr(name, '.')) return FAIL_USAGE(error, "a command comes before the file, as in: evotrade train %s", name);
    if (suggestion.best) return FAIL_USAGE(error, "unknown command \"%s\"; did you mean %s?", name, suggestion.best);
    return FAIL_USAGE(error, "unknown command \"%s\"; evotrade --help lists the commands", name);
}

static void print_heading(const char *heading) {
    print_blank_line();
    print_styled(STYLE_BOLD, "%s:", heading);
}

bool print_overview(Error *error) {
    print_line("evotrade " PURPOSE ".");
    print_heading("Usage");
    print_line("  evotrade COMMAND [ARGUMENTS] [SETTINGS]");
    print_line("  evotrade --version");
    print_heading("Commands");
    for (size_t i = 0; i < COMMAND_COUNT; i++) print_line("  %-10s%s", COMMANDS[i].name, COMMANDS[i].summary);
    print_heading("Example");
    print_line("  %s", COMMANDS[0].example);
    print_blank_line();
    print_line("evotrade COMMAND --help explains a command and its settings.");
    return console_flush(error);
}

void describe_setting(const Setting *setting, const Settings *defaults, Buffer *text) {
    buffer_append_text(text, setting->help);
    if (setting->choices) {
        buffer_append_text(text, ": ");
        setting_describe_range(setting, text);
    }
    if (setting->kind == KIND_SWITCH || (setting->kind == KIND_TEXT && !setting->initial)) return;
    buffer_append_text(text, " (default ");
    setting_format(setting, defaults, text);
    buffer_append_text(text, ")");
}

bool command_lists(const Command *command, const Setting *setting) {
    bool only_checked = setting->keeping == STORED && strcmp(command->name, "resume") == 0;
    return setting_applies(setting, command->name) && !only_checked;
}

static bool print_setting(const Setting *setting, const Settings *defaults, Error *error) {
    enum { HELP_COLUMN = 30, LINE_WIDTH = 100 };
    Buffer flag = {0}, text = {0};
    if (setting->letter) buffer_printf(&flag, "-%c, ", setting->letter);
    buffer_printf(&flag, "--%s %s", setting->name, setting->argument ? setting->argument : "");
    describe_setting(setting, defaults, &text);
    bool ok = buffer_check(&flag, error) && buffer_check(&text, error);
    if (ok) {
        size_t first = text.size;
        while (first > 0 && (first > LINE_WIDTH - HELP_COLUMN || (text.bytes[first] && text.bytes[first] != ' ')))
            first--;
        print_line("  %-*s %.*s", HELP_COLUMN - 3, flag.bytes, (int)first, text.bytes);
        print_paragraph(HELP_COLUMN, "%s", text.bytes + first + strspn(text.bytes + first, " "));
    }
    buffer_destroy(&flag);
    buffer_destroy(&text);
    return ok;
}

bool print_command_help(const Command *command, Error *error) {
    Settings defaults;
    settings_set_defaults(&defaults);
    print_paragraph(0, "%s", command->description);
    print_heading("Usage");
    print_line("  evotrade %s %s%s[SETTINGS]", command->name, command->arguments, *command->arguments ? " " : "");
    print_heading("Example");
    print_line("  %s", command->example);
    const char *section = "";
    for (const Setting *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++) {
        if (!command_lists(command, setting)) continue;
        if (strcmp(section, setting->section) != 0) print_heading(setting->section);
        section = setting->section;
        TRY(print_setting(setting, &defaults, error));
    }
    return true;
}

bool command_help(const Invocation *invocation, Error *error) {
    if (invocation->argument_count == 0) return print_overview(error);
    const Command *command;
    return command_find(invocation->arguments[0], &command, error) && print_command_help(command, error);
}
