/* write_manual MAN_PAGE COMPLETION REFERENCE */
#include <stdio.h>

#include "app/cli/manual/manual.h"
#include "data/base/memory.h"

bool lists_setting(const Command *command, const Setting *setting) {
    EvotradeSetting described;
    return evotrade_setting((size_t)(setting - SETTINGS), &described) && command_lists(command, &described);
}

void list_commands_of(const Setting *setting, Buffer *text) {
    const char *separator = "";
    if (strcmp(setting->commands, "*") == 0) {
        buffer_append_text(text, "every command");
        return;
    }
    for (const Command *command = COMMANDS; command < COMMANDS + COMMAND_COUNT; command++) {
        if (!lists_setting(command, setting)) continue;
        buffer_printf(text, "%s%s", separator, command->name);
        separator = ", ";
    }
}

static bool save(const Buffer *page, const char *path) {
    FILE *file = page->failed ? NULL : fopen(path, "w");
    if (!file) return false;
    bool written = fwrite(page->bytes, 1, page->size, file) == page->size;
    return fclose(file) == 0 && written;
}

int main(int argc, char **argv) {
    void (*const writers[])(Buffer *) = {write_man_page, write_completion, write_reference};
    if (argc != 1 + (int)COUNT_OF(writers)) return ERROR_USAGE;

    for (size_t i = 0; i < COUNT_OF(writers); i++) {
        Buffer page = {0};
        writers[i](&page);
        bool saved = save(&page, argv[1 + i]);
        if (!saved) perror(argv[1 + i]);
        buffer_destroy(&page);
        if (!saved) return ERROR_FAILED;
    }
    return 0;
}
