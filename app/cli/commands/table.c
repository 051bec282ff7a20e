#include "app/cli/commands/commands.h"
#include "app/cli/commands/help.h"
#include "data/base/memory.h"

#define ANY_NUMBER UINT32_MAX

const Command COMMANDS[] = {
    {"train", "FILE...", 1, ANY_NUMBER, command_train, .summary = "evolve networks on price histories",
     .description = "Evolves networks on the training period, picks a champion on the validation period, and prints "
                    "its results beside buy-and-hold. With several markets, each network trades them all. Ctrl-C "
                    "saves the run, and resume goes on with it.",
     .example = "evotrade train prices.csv --fee 5bp --generations 200"},
    {"resume", "", 0, 0, command_resume, .summary = "go on with a run, stopped or finished",
     .description = "Goes on with a run from its last checkpoint, to the same results as if it had never stopped. It "
                    "needs the database alone. To change a setting, start a new run with train --from.",
     .example = "evotrade resume --run 3 --generations 500"},
    {"validate", "", 0, 0, command_validate, .summary = "repeat a run's search on shuffled bars, or fold by fold",
     .description = "Tests a finished run's whole search. --permutations repeats it on shuffled histories, to see what "
                    "luck alone finds. --walk-forward repeats it in folds that move through time, and judges their "
                    "test periods end to end. After an interruption, the same command goes on.",
     .example = "evotrade validate --permutations 200"},
    {"runs", "", 0, 0, command_runs, .summary = "compare the runs, or delete one",
     .description = "Lists the runs side by side, each with the settings that differ from the defaults.",
     .example = "evotrade runs --db research.db"},
    {"show", "", 0, 0, command_show, .summary = "print a run's results again",
     .description = "Prints a run's results as train did.", .example = "evotrade show --run 3 --json"},
    {"query", "[SQL]", 0, 1, command_query, .summary = "run read-only SQL on the database",
     .description = "Runs one SQL statement, which cannot write, and prints a table, CSV or JSON. With no SQL it lists "
                    "the views and their columns. It works while a run is training.",
     .example = "evotrade query \"SELECT * FROM trades WHERE period = 'test'\" --csv"},
    {"inspect", "FILE...", 1, ANY_NUMBER, command_inspect, .summary = "show what was read and what looks wrong",
     .description =
         "Reads price files as train does, and shows what was detected, each market's span and bar size, "
         "and every warning. With --bars or --features it prints those as CSV. A FILE of - is standard input.",
     .example = "evotrade inspect prices.csv"},
    {"backtest", "FILE...", 1, ANY_NUMBER, command_backtest, .summary = "trade a champion, or your own targets",
     .description = "Trades a run's champion, or a file of targets, over any history, beside buy-and-hold. A champion "
                    "keeps its run's costs and stops, but for those that are given here.",
     .example = "evotrade backtest prices.csv --run 3 --fee 10bp"},
    {"bench", "", 0, 0, command_bench, .summary = "measure the speed of this machine",
     .description = "Times the evaluator and a whole stored generation on made-up workloads, and checks the results. "
                    "On a GPU, rates stand beside its measured ceiling. On the CPU, the large workloads are cut down.",
     .example = "evotrade bench --workload reference"},
    {"predict", "FILE...", 1, ANY_NUMBER, command_predict, .summary = "what the champion holds after the last bar",
     .description = "Gives the champion's decision, target, position and stop levels at each market's last bar. A job "
                    "that holds the position from the next open, with those stops, makes the backtest's trades. With "
                    "several runs in the database it needs --run.",
     .example = "evotrade predict prices.csv --run 3 --as-of now --json"},
    {"report", "", 0, 0, command_report, .summary = "write a run as one offline HTML page",
     .description = "Writes the verdict, charts, figures, champion and trades of a run as one HTML file that needs no "
                    "network. Without -o it is report-ID.html.",
     .example = "evotrade report --run 3 -o report.html"},
    {"export", "", 0, 0, command_export, .summary = "write the champion as JSON, C, ONNX or DOT",
     .description = "Writes a run's champion. json is the whole strategy, which backtest and predict read; c is one "
                    "file with a step function; onnx is the network with its scaling; dot is its graph.",
     .example = "evotrade export --run 3 --format c -o champion.c"},
    {"help", "[COMMAND]", 0, 1, command_help, .summary = "explain a command and its settings",
     .description = "Lists the commands, or explains one of them.", .example = "evotrade help train"},
};

const size_t COMMAND_COUNT = COUNT_OF(COMMANDS);
