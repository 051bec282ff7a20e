/* The commands. A new one is a function declared here, a row in table.c, and its name in the rows of the
 * settings that it takes. */
#pragma once

#include "app/workflow/settings/settings.h"

typedef struct {
    Settings settings;
    uint32_t argument_count;
    const char **arguments; /* those that are not flags */
    char *const *words;     /* the whole command line, ended by NULL */
} Invocation;

typedef struct {
    const char *name;
    const char *arguments; /* as the usage line shows them */
    uint32_t fewest_arguments, most_arguments;
    bool (*run)(const Invocation *invocation, Error *error);
    const char *summary, *description, *example;
} Command;

extern const Command COMMANDS[];
extern const size_t COMMAND_COUNT;

/* Reads the command line, runs the command, and returns the exit status. */
int run_command_line(int word_count, char **words);

/* Appends an Invocation's words as a shell would take them. */
void append_command_line(Buffer *text, char *const *words);

MUST_CHECK bool command_train(const Invocation *invocation, Error *error);
MUST_CHECK bool command_resume(const Invocation *invocation, Error *error);
MUST_CHECK bool command_validate(const Invocation *invocation, Error *error);
MUST_CHECK bool command_runs(const Invocation *invocation, Error *error);
MUST_CHECK bool command_show(const Invocation *invocation, Error *error);
MUST_CHECK bool command_query(const Invocation *invocation, Error *error);
MUST_CHECK bool command_inspect(const Invocation *invocation, Error *error);
MUST_CHECK bool command_backtest(const Invocation *invocation, Error *error);
MUST_CHECK bool command_predict(const Invocation *invocation, Error *error);
MUST_CHECK bool command_report(const Invocation *invocation, Error *error);
MUST_CHECK bool command_export(const Invocation *invocation, Error *error);
MUST_CHECK bool command_bench(const Invocation *invocation, Error *error);
