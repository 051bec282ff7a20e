#include "app/cli/help.h"

#include <stdio.h>
#include <string.h>

#include "app/cli/console.h"

enum { HELP_COLUMN = 30, LINE_WIDTH = 100 };

/* The first line goes on from the cursor, which is at `indent`. */
static void print_wrapped(int indent, const char *text) {
    size_t room = (size_t)(LINE_WIDTH - indent);
    for (const char *line = text; *line;) {
        size_t length = strcspn(line, " ");
        while (line[length] && length + 1 + strcspn(line + length + 1, " ") <= room)
            length += 1 + strcspn(line + length + 1, " ");
        printf("%*s%.*s\n", line == text ? 0 : indent, "", (int)length, line);
        line += length + strspn(line + length, " ");
    }
}

static void print_heading(const char *heading) {
    printf(shows_colour(stdout) ? "\n\033[1m%s:\033[0m\n" : "\n%s:\n", heading);
}

void print_overview(void) {
    puts("evotrade " PURPOSE ".");
    print_heading("Usage");
    puts("  evotrade COMMAND [ARGUMENTS] [SETTINGS]\n  evotrade --version");
    print_heading("Commands");
    for (size_t i = 0; i < COMMAND_COUNT; i++) printf("  %-10s%s\n", COMMANDS[i].name, COMMANDS[i].summary);
    print_heading("Example");
    printf("  %s\n\nevotrade COMMAND --help explains a command and its settings.\n", COMMANDS[0].example);
}

static void print_setting(const EvotradeSetting *setting) {
    char letter[8] = "", flag[LINE_WIDTH];
    if (setting->letter) snprintf(letter, sizeof letter, "-%c, ", setting->letter);
    snprintf(flag, sizeof flag, "%s--%s %s", letter, setting->name, setting->argument ? setting->argument : "");
    printf("  %-*s ", HELP_COLUMN - 3, flag);
    print_wrapped(HELP_COLUMN, setting->help);
}

void print_command_help(const Command *command) {
    print_wrapped(0, command->description);
    print_heading("Usage");
    printf("  evotrade %s %s%s[SETTINGS]\n", command->name, command->arguments, *command->arguments ? " " : "");
    print_heading("Example");
    printf("  %s\n", command->example);
    const char *section = "";
    EvotradeSetting setting;
    for (size_t i = 0; evotrade_setting(i, &setting); i++) {
        if (!command_lists(command, &setting)) continue;
        if (strcmp(section, setting.section) != 0) print_heading(setting.section);
        section = setting.section;
        print_setting(&setting);
    }
}
