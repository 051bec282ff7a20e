/* Reads any bytes as an exported strategy. One that is accepted must export in each format, read back the same, and
 * predict. Seed the corpus with files from `evotrade export`. */
#include <stdlib.h>
#include <string.h>

#include "app/core/strategy/prediction.h"
#include "app/formats/export/export.h"
#include "data/base/memory.h"

enum { BAR_COUNT = 300 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition) {
    if (!condition) abort();
}

static Buffer exported(const RunStrategy *champion, const char *format) {
    Buffer file = {0};
    Error error;
    require(export_champion(export_format_find(format), champion, &file, &error));
    return file;
}

static void check_exports(const RunStrategy *champion) {
    RunStrategy again = {0};
    Error error;
    Buffer json = exported(champion, "json");
    require(champion_parse(json.bytes, &again, &error));
    Buffer files[] = {exported(champion, "onnx"), exported(&again, "onnx"), exported(champion, "c"),
                      exported(champion, "dot"), json};
    bool name_is_whole = strcmp(champion->run_name, again.run_name) == 0;
    require(!name_is_whole ||
            (files[0].size == files[1].size && memcmp(files[0].bytes, files[1].bytes, files[0].size) == 0));
    for (size_t i = 0; i < COUNT_OF(files); i++) buffer_destroy(&files[i]);
    strategy_destroy(&again.strategy);
}

static void check_prediction(const Strategy *strategy) {
    Bars bars;
    Prediction prediction;
    Error error;
    require(bars_create(&bars, "saw", BAR_COUNT, &error));
    for (uint32_t i = 0; i < BAR_COUNT; i++) {
        bars.time[i] = i * MICROSECONDS_A_DAY;
        bars.open[i] = bars.low[i] = 100 + i % 7;
        bars.close[i] = bars.high[i] = 101 + i % 7 + i % 3;
    }
    if (strategy_predict(strategy, (Hardware){.backend = BACKEND_CPU}, &bars, FROM_THE_START, &prediction, &error))
        require(prediction.decision < output_count_for(strategy->rules.positions));
    bars_destroy(&bars);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Buffer text = {0};
    RunStrategy champion = {0};
    Error error;
    buffer_append(&text, data, size);
    if (text.bytes && champion_parse(text.bytes, &champion, &error)) {
        check_exports(&champion);
        check_prediction(&champion.strategy);
    }
    strategy_destroy(&champion.strategy);
    buffer_destroy(&text);
    return 0;
}
