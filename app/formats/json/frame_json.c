#include "app/formats/json/frame_json.h"

#include "app/formats/json/document.h"

void frame_write_json_row(FrameRows *rows, Buffer *text) {
    Json json = {0};
    json_begin_object(&json, NULL);
    for (size_t i = 0; i < rows->frame->column_count; i++) {
        const char *key = rows->frame->columns[i].name.bytes;
        FrameValue cell = frame_next_cell(rows);
        switch (cell.kind) {
        case FRAME_NULL: json_put_null(&json, key); break;
        case FRAME_INTEGER: json_put_integer(&json, key, cell.whole); break;
        case FRAME_NUMBER: json_put_number(&json, key, cell.number); break;
        case FRAME_TIME: json_put_time(&json, key, cell.whole); break;
        case FRAME_TEXT: json_put_text(&json, key, cell.text);
        }
    }
    json_write(&json, LAYOUT_ONE_LINE, text);
    json_destroy(&json);
}
