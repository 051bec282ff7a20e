/* From the words of the command line to a command's invocation. */
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>

#include "app/cli/commands/commands.h"
#include "app/cli/commands/help.h"
#include "app/cli/commands/signals.h"
#include "app/cli/output/console.h"
#include "app/workflow/settings/config.h"
#include "data/base/memory.h"
#include "data/base/text.h"

static bool is_flag(const char *word) { return word[0] == '-' && word[1] != '\0'; }

static bool find_flag(const char *word, const Command *command, const Setting **setting, Error *error) {
    char name[64];
    const char *start = word + (word[1] == '-' ? 2 : 1);
    snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
    *setting = word[1] == '-' ? setting_find(name) : NULL;
    for (size_t i = 0; word[1] != '-' && strlen(name) == 1 && i < SETTING_COUNT; i++)
        if (SETTINGS[i].letter == name[0]) *setting = &SETTINGS[i];
    if (!*setting && word[1] != '-' && setting_find(name))
        return FAIL_USAGE(error, "-%s needs two dashes: --%s", name, name);
    if (!*setting) {
        setting_unknown(name, "--", command->name, error);
        return false;
    }
    if (setting_applies(*setting, command->name)) return true;
    return FAIL_USAGE(error, "%s does not take --%s; see evotrade %s --help", command->name, (*setting)->name,
                      command->name);
}

/* Reads the flag at **word, and steps to its value if that is the next word. */
static bool read_flag(char *const **word, const Command *command, Settings *settings, Error *error) {
    const Setting *setting;
    TRY(find_flag(**word, command, &setting, error));
    const char *equals = strchr(**word, '='), *value = equals ? equals + 1 : "true";
    if (!equals && setting->kind != KIND_SWITCH) value = *++*word;
    if (!value || !*value || (!equals && strncmp(value, "--", 2) == 0))
        return FAIL_USAGE(error, "--%s needs a value: %s", setting->name, setting->help);
    if (setting_assign(setting, settings, value, error)) return true;
    error_add_context(error, "--%s", setting->name);
    return false;
}

static bool read_words(char *const *word, const Command *command, Invocation *invocation, Error *error) {
    for (bool flags_ended = false; *word; word++) {
        if (!flags_ended && strcmp(*word, "--") == 0)
            flags_ended = true;
        else if (flags_ended || !is_flag(*word) || strncmp(*word, "-- ", 3) == 0) /* SQL may start with a comment */
            invocation->arguments[invocation->argument_count++] = *word;
        else
            TRY(read_flag(&word, command, &invocation->settings, error));
    }
    return true;
}

static bool is_help_flag(const char *word) { return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0; }

static bool asks_for_help(char *const *word) {
    while (*word && strcmp(*word, "--") != 0 && !is_help_flag(*word)) word++;
    return *word && is_help_flag(*word);
}

static bool check_arguments(const Command *command, const Invocation *invocation, Error *error) {
    if (invocation->argument_count < command->fewest_arguments)
        return FAIL_USAGE(error, "%s needs %s, as in: %s", command->name, command->arguments, command->example);
    if (invocation->argument_count > command->most_arguments)
        return FAIL_USAGE(error, "%s does not expect \"%s\"; it is used as in: %s", command->name,
                          invocation->arguments[command->most_arguments], command->example);
    return true;
}

/* A 1 that was meant as 1% is in range, and would silently change every figure. */
static void warn_of_large_rates(const Rules *rules) {
    const struct {
        const char *flag;
        double value;
    } rates[] = {{"stop-loss", rules->stop_loss},
                 {"take-profit", rules->take_profit},
                 {"carry-long", rules->costs.carry_long},
                 {"carry-short", rules->costs.carry_short}};
    for (size_t i = 0; i < COUNT_OF(rates); i++)
        if (fabs(rates[i].value) >= 1)
            print_warning("--%s is %g%%; if you meant %g%%, write the percent sign", rates[i].flag,
                          100 * rates[i].value, rates[i].value);
}

static bool dispatch(Invocation *invocation, Error *error) {
    const char *first = invocation->words[1];
    if (!first) return print_overview(error) && FAIL_USAGE(error, "no command was given");
    if (is_help_flag(first)) return print_overview(error);
    if (strcmp(first, "--version") == 0) {
        print_line("evotrade %s", EVOTRADE_VERSION);
        return true;
    }
    if (is_flag(first)) return FAIL_USAGE(error, "the command comes before %s; evotrade --help lists them", first);
    const Command *command;
    Settings *settings = &invocation->settings;
    TRY(command_find(first, &command, error));
    bool understood = read_words(invocation->words + 2, command, invocation, error);
    if (settings->help || (!understood && asks_for_help(invocation->words + 2)))
        return print_command_help(command, error);
    TRY(understood);
    TRY(check_arguments(command, invocation, error));
    if (*settings->config) TRY(config_read(settings->config, command->name, settings, error));
    console_set_quiet(settings->quiet);
    warn_of_large_rates(&settings->rules);
    if (settings->threads) omp_set_num_threads((int)settings->threads);
    return command->run(invocation, error);
}

int run_command_line(int word_count, char **words) {
    Invocation invocation = {.words = words};
    Error error = {ERROR_FAILED, ""};
    settings_set_defaults(&invocation.settings);
    bool ok = word_count > 0 && ALLOCATE(invocation.arguments, (size_t)word_count, &error) &&
              dispatch(&invocation, &error) && console_flush(&error);
    memory_free(invocation.arguments);
    if (!ok) print_error_message(&error);
    if (signals_received()) return 128 + signals_received();
    return ok ? 0 : (int)error.kind;
}

void append_command_line(Buffer *text, char *const *words) {
    buffer_append_text(text, "evotrade");
    while (*++words) {
        buffer_append_text(text, " ");
        append_for_shell(text, *words);
    }
}
