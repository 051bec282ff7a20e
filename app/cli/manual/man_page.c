#include "app/cli/manual/manual.h"
#include "data/base/memory.h"

extern const char MAN_PAGE_END[];

/* A line may break after a comma, for the sake of long lists. */
static const char *const ESCAPES[] = {['-'] = "\\-", ['\\'] = "\\e", ['\''] = "\\(aq", [','] = ",\\:"};

/* Appends `line` as plain text in roff, and empties it. */
static void append_line(Buffer *page, Buffer *line) {
    page->failed |= line->failed;
    buffer_append_text(page, "\\&");
    for (size_t i = 0; i < line->size; i++) {
        const char *c = &line->bytes[i];
        const char *escaped = (unsigned char)*c < COUNT_OF(ESCAPES) ? ESCAPES[(unsigned char)*c] : NULL;
        buffer_append(page, escaped ? escaped : c, escaped ? strlen(escaped) : 1);
    }
    buffer_append_text(page, "\n");
    buffer_clear(line);
}

/* The tag of an indented paragraph. */
static void append_term(Buffer *page, Buffer *line) {
    buffer_append_text(page, ".TP\n.B\n");
    append_line(page, line);
}

void write_man_page(Buffer *page) {
    Buffer line = {0};
    buffer_append_text(page, ".TH EVOTRADE 1 \"\" \"evotrade " EVOTRADE_VERSION
                             "\"\n.nh\n.ad l\n.SH NAME\nevotrade \\- " PURPOSE
                             "\n.SH SYNOPSIS\n.B evotrade\n.I COMMAND\n[ARGUMENTS] [SETTINGS]\n.SH COMMANDS\n");
    for (const Command *command = COMMANDS; command < COMMANDS + COMMAND_COUNT; command++) {
        buffer_printf(&line, "%s %s", command->name, command->arguments);
        append_term(page, &line);
        buffer_printf(&line, "%s Example:", command->description);
        append_line(page, &line);
        buffer_append_text(page, ".br\n");
        buffer_append_text(&line, command->example);
        append_line(page, &line);
    }
    buffer_append_text(page, ".SH SETTINGS\n");
    for (const Setting *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++) {
        if (starts_section(setting)) buffer_printf(page, ".SS %s\n", setting->section);
        if (setting->letter) buffer_printf(&line, "-%c, ", setting->letter);
        buffer_printf(&line, "--%s %s", setting->name, setting->argument ? setting->argument : "");
        append_term(page, &line);
        setting_describe(setting, &line);
        buffer_append_text(&line, ". For ");
        list_commands_of(setting, &line);
        buffer_append_text(&line, ".");
        append_line(page, &line);
    }
    buffer_append_text(page, MAN_PAGE_END);
    buffer_destroy(&line);
}
