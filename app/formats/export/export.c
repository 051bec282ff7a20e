#include "app/formats/export/export.h"

#include <strings.h>

#include "data/base/memory.h"

static const ExportFormat FORMATS[] = {
    {"json", export_json, false},
    {"c", export_c, false},
    {"onnx", export_onnx, true},
    {"dot", export_dot, false},
};

const ExportFormat *export_format_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (strcasecmp(FORMATS[i].name, name) == 0) return &FORMATS[i];
    return NULL;
}

bool export_champion(const ExportFormat *format, const RunStrategy *champion, Buffer *file, Error *error) {
    Wiring wiring;
    bool ok = wiring_create(&wiring, &champion->strategy.genome, error);
    if (ok) format->write(champion, &wiring, file);
    wiring_destroy(&wiring);
    return ok && buffer_check(file, error);
}

void export_json(const RunStrategy *champion, const Wiring *wiring, Buffer *file) {
    (void)wiring;
    Json json = {.text = *file, .indented_depth = 3};
    champion_put_json(&json, champion);
    *file = json.text;
    buffer_append_text(file, "\n");
}
