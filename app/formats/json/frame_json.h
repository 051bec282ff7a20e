/* A frame's rows as JSON. */
#pragma once

#include "app/formats/frames/frame.h"

/* Appends the next row as an object on one line. */
void frame_write_json_row(FrameRows *rows, Buffer *text);
