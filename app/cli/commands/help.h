/* The help, made from the tables of commands and settings. */
#pragma once

#include "app/cli/commands/commands.h"

MUST_CHECK bool command_find(const char *name, const Command **command, Error *error);
MUST_CHECK bool print_overview(Error *error);
MUST_CHECK bool print_command_help(const Command *command, Error *error);
MUST_CHECK bool command_help(const Invocation *invocation, Error *error);

#define PURPOSE "evolves neural networks that trade a price history, and says whether they found anything"

/* Whether a command's help shows a setting. `resume` takes a run's fixed settings, but only to check them. */
bool command_lists(const Command *command, const Setting *setting);

/* Appends the help line, with the choices and the default. */
void describe_setting(const Setting *setting, const Settings *defaults, Buffer *text);
