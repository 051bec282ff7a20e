#include "app/formats/text/page.h"

#include <stdarg.h>
#include <string.h>

#include "data/base/text.h"

enum { PARAGRAPH_WIDTH = 100 };

/* Gives the text, which the caller destroys; its bytes are NULL when memory has run out. */
PRINTF_LIKE(2, 0) static Buffer format_text(Page *page, const char *format, va_list arguments) {
    Buffer text = {0};
    buffer_vprintf(&text, format, arguments);
    if (!text.failed) return text;
    page->text.failed = true;
    buffer_destroy(&text);
    return (Buffer){0};
}

PRINTF_LIKE(3, 0) static void add_line(Page *page, Style style, const char *format, va_list arguments) {
    static const int CODES[] = {
        [STYLE_BOLD] = 1, [STYLE_DIM] = 2, [STYLE_RED] = 31, [STYLE_GREEN] = 32, [STYLE_YELLOW] = 33};
    Buffer line = format_text(page, format, arguments);
    bool styled = page->coloured && style != STYLE_PLAIN && line.size;
    if (styled) buffer_printf(&page->text, "\033[%dm", CODES[style]);
    if (line.bytes) append_for_terminal(&page->text, line.bytes);
    buffer_append_text(&page->text, styled ? "\033[0m\n" : "\n");
    buffer_destroy(&line);
}

void page_line(Page *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_line(page, STYLE_PLAIN, format, arguments);
    va_end(arguments);
}

void page_styled(Page *page, Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_line(page, style, format, arguments);
    va_end(arguments);
}

void page_blank_line(Page *page) { buffer_append_text(&page->text, "\n"); }

/* Text between backticks stays on one line, so that it can be respelled and copied. */
static size_t word_length(const char *word) {
    size_t length = strcspn(word, " `");
    const char *closing = word[length] == '`' ? strchr(word + length + 1, '`') : NULL;
    if (closing) length = (size_t)(closing - word);
    return length + strcspn(word + length, " ");
}

void page_paragraph(Page *page, int indent, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Buffer text = format_text(page, format, arguments);
    va_end(arguments);
    size_t room = (size_t)(PARAGRAPH_WIDTH - indent);
    for (const char *line = text.bytes; line && *line;) {
        size_t length = word_length(line);
        while (line[length] && length + 1 + word_length(line + length + 1) <= room)
            length += 1 + word_length(line + length + 1);
        page_line(page, "%*s%.*s", indent, "", (int)length, line);
        line += length + strspn(line + length, " ");
    }
    buffer_destroy(&text);
}
