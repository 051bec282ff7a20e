/* A champion in the forms that other programs read. A new format is a function here and a row in export.c. */
#pragma once

#include "app/core/strategy/champion.h"
#include "app/core/strategy/wiring.h"

/* Appends the file. A failure sticks to the buffer. */
typedef void Exporter(const RunStrategy *champion, const Wiring *wiring, Buffer *file);

Exporter export_json, export_c, export_onnx, export_dot;

typedef struct {
    const char *name; /* also its files' ending */
    Exporter *write;
    bool is_binary;
} ExportFormat;

/* NULL if there is none. */
const ExportFormat *export_format_find(const char *name);

MUST_CHECK bool export_champion(const ExportFormat *format, const RunStrategy *champion, Buffer *file, Error *error);
