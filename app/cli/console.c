#include "app/cli/console.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "app/cli/signals.h"

enum { DEFAULT_TERMINAL_WIDTH = 80, MESSAGE_SIZE = 8192, RED = 31, YELLOW = 33 };
static const double SECONDS_BETWEEN_PROGRESS_LINES = 0.1;

static struct {
    bool progress_showing, lost_output;
    double progress_shown_at;
} console;

static bool is_capable_terminal(FILE *stream) {
    const char *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(terminal && strcmp(terminal, "dumb") == 0);
}

bool shows_colour(FILE *stream) {
    const char *no_colour = getenv("NO_COLOR");
    return !(no_colour && *no_colour) && is_capable_terminal(stream);
}

static void clear_progress(void) {
    if (console.progress_showing) fputs("\r\033[K", stderr);
    console.progress_showing = false;
}

static void print_message(int colour, const char *label, const char *text) {
    char escaped[4 * MESSAGE_SIZE];
    bool ok = evotrade_escape(text, escaped, sizeof escaped) > 0 || !*text;
    clear_progress();
    if (fflush(stdout) != 0) console.lost_output = true;
    if (*label && shows_colour(stderr))
        fprintf(stderr, "\033[%dm%s\033[0m%s\n", colour, label, ok ? escaped : "out of memory");
    else
        fprintf(stderr, "%s%s\n", label, ok ? escaped : "out of memory");
}

EvotradeStatus fail(EvotradeStatus status, const char *format, ...) {
    char text[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    print_message(RED, "evotrade: ", text);
    return status;
}

static void on_message(void *context, EvotradeMessage kind, const char *text) {
    (void)context;
    print_message(YELLOW, kind == EVOTRADE_WARNING ? "warning: " : "", text);
}

static bool on_output(void *context, const char *bytes, size_t size) {
    (void)context;
    clear_progress();
    return fwrite(bytes, 1, size, stdout) == size && fflush(stdout) == 0;
}

/* Adds a figure that exists to the line. */
static void add_figure(char *line, size_t size, const char *before, int decimals, double value, const char *after) {
    size_t used = strlen(line);
    if (isfinite(value)) snprintf(line + used, size - used, "  %s%.*f%s", before, decimals, value, after);
}

static void show_progress(const EvotradeProgress *progress) {
    char line[256];
    struct winsize size = {0};
    int width = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : DEFAULT_TERMINAL_WIDTH;
    bool in_minutes = progress->seconds_left >= 120;
    if (progress->round > 0)
        snprintf(line, sizeof line, "round %.0f gained %.1f, %s %.0f/%.0f", progress->round, progress->gain,
                 progress->unit, progress->done, progress->total);
    else
        snprintf(line, sizeof line, "%s %.0f/%.0f", progress->unit, progress->done, progress->total);
    add_figure(line, sizeof line, "", 0, progress->networks_a_second, " networks/s");
    add_figure(line, sizeof line, "", 0, progress->seconds_left / (in_minutes ? 60 : 1),
               in_minutes ? " min left" : " s left");
    add_figure(line, sizeof line, "train ", 2, progress->fitness, "");
    add_figure(line, sizeof line, "validation ", 2, progress->validation_fitness, "");
    fprintf(stderr, "\r%.*s\033[K", width - 1, line);
    console.progress_showing = true;
}

/* Until the first call nothing is stored, so a signal may simply end the process. */
static bool on_progress(void *context, const EvotradeProgress *progress) {
    (void)context;
    struct timespec clock = {0, 0};
    clock_gettime(CLOCK_MONOTONIC, &clock);
    double now = (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
    signals_catch();
    if (progress->total > 0 && now - console.progress_shown_at >= SECONDS_BETWEEN_PROGRESS_LINES) {
        console.progress_shown_at = now;
        if (is_capable_terminal(stderr)) show_progress(progress);
    }
    return !signals_received();
}

EvotradeListener console_listener(void) {
    return (EvotradeListener){.message = on_message,
                              .may_skip = true,
                              .progress = on_progress,
                              .output = on_output,
                              .spelling = EVOTRADE_AS_FLAGS,
                              .colour = shows_colour(stdout),
                              .is_terminal = isatty(STDOUT_FILENO)};
}

EvotradeStatus console_flush(void) {
    clear_progress();
    errno = 0;
    if (fflush(stdout) == 0 && !ferror(stdout) && !console.lost_output) return EVOTRADE_SUCCESS;
    return fail(EVOTRADE_FAILURE, "cannot write the output%s%s", errno ? ": " : "", errno ? strerror(errno) : "");
}
