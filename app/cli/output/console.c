#include "app/cli/output/console.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "data/base/text.h"

enum { PARAGRAPH_WIDTH = 100, DEFAULT_TERMINAL_WIDTH = 80, MESSAGE_SIZE = 8192 };

static struct { bool quiet, progress_showing, lost_output; } console;

void console_set_quiet(bool quiet) { console.quiet = quiet; }

static bool is_capable_terminal(FILE *stream) {
    const char *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(terminal && strcmp(terminal, "dumb") == 0);
}

static bool shows_colour(FILE *stream) {
    const char *no_colour = getenv("NO_COLOR");
    return !(no_colour && *no_colour) && is_capable_terminal(stream);
}

static void clear_progress(void) {
    if (console.progress_showing) fputs("\r\033[K", stderr);
    console.progress_showing = false;
}

static void write_styled(FILE *stream, Style style, const char *text) {
    static const int CODES[] = {
        [STYLE_BOLD] = 1, [STYLE_DIM] = 2, [STYLE_RED] = 31, [STYLE_GREEN] = 32, [STYLE_YELLOW] = 33};
    if (style != STYLE_PLAIN && *text && shows_colour(stream))
        fprintf(stream, "\033[%dm%s\033[0m", CODES[style], text);
    else
        fputs(text, stream);
}

/* The caller destroys the result. Its bytes are NULL when memory has run out. */
PRINTF_LIKE(1, 0) static Buffer format_safely(const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    Buffer raw = {0}, safe = {0};
    char *text = length < 0 ? NULL : buffer_extend(&raw, (size_t)length);
    if (text) {
        vsnprintf(text, (size_t)length + 1, format, arguments);
        append_for_terminal(&safe, text);
    }
    if (safe.failed) buffer_destroy(&safe);
    buffer_destroy(&raw);
    return safe;
}

/* The style is the label's if there is one, else the line's. */
PRINTF_LIKE(4, 0)
static void write_line(FILE *stream, Style style, const char *label, const char *format, va_list arguments) {
    Buffer line = format_safely(format, arguments);
    clear_progress();
    if (stream == stderr && fflush(stdout) != 0) console.lost_output = true;
    if (stream == stdout && !line.bytes) console.lost_output = true;
    write_styled(stream, style, label);
    write_styled(stream, *label ? STYLE_PLAIN : style, line.bytes ? line.bytes : "(out of memory)");
    fputc('\n', stream);
    buffer_destroy(&line);
}

#define WRITE_LINE(stream, style, label, format)             \
    do {                                                     \
        va_list arguments;                                   \
        va_start(arguments, format);                         \
        write_line(stream, style, label, format, arguments); \
        va_end(arguments);                                   \
    } while (0)

void print_line(const char *format, ...) { WRITE_LINE(stdout, STYLE_PLAIN, "", format); }
void print_styled(Style style, const char *format, ...) { WRITE_LINE(stdout, style, "", format); }
void print_blank_line(void) { print_line("%s", ""); }
void print_warning(const char *format, ...) { WRITE_LINE(stderr, STYLE_YELLOW, "warning: ", format); }

void print_note(const char *format, ...) {
    if (!console.quiet) WRITE_LINE(stderr, STYLE_PLAIN, "", format);
}

PRINTF_LIKE(1, 2) static void print_failure(const char *format, ...) {
    WRITE_LINE(stderr, STYLE_RED, "evotrade: ", format);
}

void print_error_message(const Error *error) { print_failure("%s", error->message); }

void print_paragraph(int indent, const char *format, ...) {
    char text[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    size_t room = (size_t)(PARAGRAPH_WIDTH - indent);
    for (const char *line = text; *line;) {
        size_t length = strcspn(line, " ");
        while (line[length] && length + 1 + strcspn(line + length + 1, " ") <= room)
            length += 1 + strcspn(line + length + 1, " ");
        print_line("%*s%.*s", indent, "", (int)length, line);
        line += length + strspn(line + length, " ");
    }
}

static bool output_failed(Error *error) {
    return FAIL(error, "cannot write the output%s%s", errno ? ": " : "", errno ? strerror(errno) : "");
}

bool print_buffer(Buffer *buffer, Error *error) {
    TRY(buffer_check(buffer, error));
    clear_progress();
    if (buffer->size && fwrite(buffer->bytes, 1, buffer->size, stdout) != buffer->size) return output_failed(error);
    buffer_clear(buffer);
    return true;
}

void print_progress(const char *format, ...) {
    if (console.quiet || !is_capable_terminal(stderr)) return;
    struct winsize size = {0};
    int width = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : DEFAULT_TERMINAL_WIDTH;
    va_list arguments;
    va_start(arguments, format);
    Buffer line = format_safely(format, arguments);
    va_end(arguments);
    if (line.bytes) fprintf(stderr, "\r%.*s\033[K", width - 1, line.bytes);
    console.progress_showing = true;
    buffer_destroy(&line);
}

bool console_flush(Error *error) {
    clear_progress();
    errno = 0;
    return (fflush(stdout) == 0 && !ferror(stdout) && !console.lost_output) || output_failed(error);
}
