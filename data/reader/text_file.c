#include "data/reader/text_file.h"

#include "data/reader/rows.h"

static bool append_lines(Rows *rows, size_t limit, Buffer *text, Error *error) {
    buffer_append_text(text, "");
    for (;;) {
        TRY(buffer_check(text, error) && rows_next_line(rows, error));
        if (rows->ended) return true;
        if (text->size + rows->size > limit)
            return FAIL(error, "%s is longer than the limit of %zu bytes", rows->name, limit);
        buffer_append(text, rows->text, rows->size);
        buffer_append_text(text, "\n");
    }
}

bool read_text_file(const char *path, size_t limit, Buffer *text, Error *error) {
    *text = (Buffer){0};
    ByteStream *stream = byte_stream_open(path, error);
    TRY(stream);
    Source source;
    bool ok = source_create(&source, stream, NULL, 0, error);
    Rows rows = rows_start(&source);
    ok = ok && append_lines(&rows, limit, text, error);
    rows_destroy(&rows);
    source_destroy(&source);
    byte_stream_close(stream);
    return ok;
}
