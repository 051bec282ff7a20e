/* The help, made from the tables of commands and settings. */
#pragma once

#include "app/cli/commands.h"

void print_overview(void);
void print_command_help(const Command *command);
