#include "app/core/search/checkpoint.h"

#include <math.h>
#include <string.h>

enum { CHECKPOINT_VERSION = 1 };

void checkpoint_write_start(Buffer *buffer, const SearchSettings *settings, uint32_t generation,
                            const RankedChampion *ranked) {
    const Champion *champion = &ranked->champion;
    CheckpointHeader header = {CHECKPOINT_VERSION, shape_of_search(settings), settings->islands,
                               settings->evolution.population, generation};
    uint32_t place[] = {champion->generation, champion->island, champion->member};
    double figures[] = {champion->fitness, champion->validation_fitness, ranked->standing};
    BUFFER_PUT(buffer, header);
    BUFFER_PUT(buffer, place);
    BUFFER_PUT(buffer, figures);
    genome_write(&champion->genome, buffer);
}

static bool is_possible(Shape shape) {
    return shape.feature_count <= FIRST_OUTPUT_ID / MAX_WINDOW && shape.window <= MAX_WINDOW &&
           shape.output_count >= 1 && shape.output_count <= MAX_OUTPUTS;
}

bool checkpoint_read_start(Cursor *cursor, CheckpointHeader *header, RankedChampion *ranked, Error *error) {
    uint32_t place[3];
    double figures[3];
    CURSOR_GET(cursor, *header);
    CURSOR_GET(cursor, place);
    CURSOR_GET(cursor, figures);
    *ranked = (RankedChampion){{place[0], place[1], place[2], figures[0], figures[1], {0}}, figures[2]};
    if (cursor->failed) return FAIL(error, "the checkpoint is cut short");
    if (header->version != CHECKPOINT_VERSION)
        return FAIL(error, "the checkpoint has unknown format %u", header->version);
    if (!is_possible(header->shape) || place[0] == 0 || place[0] > header->generation ||
        header->generation > MAX_GENERATIONS || place[1] >= header->islands || place[2] >= header->population ||
        !isfinite(ranked->standing))
        return FAIL(error, "the checkpoint's header is impossible");
    return genome_read(&ranked->champion.genome, header->shape, cursor, error);
}

void checkpoint_write_island(Buffer *buffer, const Islands *islands, uint32_t island) {
    uint64_t size = 0;
    BUFFER_PUT(buffer, size);
    size_t start = buffer->size;
    islands_write(islands, island, buffer);
    size = buffer->size - start;
    if (!buffer->failed) memcpy(buffer->bytes + start - sizeof size, &size, sizeof size);
}

Cursor checkpoint_take_island(Cursor *cursor) {
    uint64_t size;
    CURSOR_GET(cursor, size);
    const char *bytes = cursor_take(cursor, size, 1);
    return (Cursor){.bytes = bytes, .left = bytes ? size : 0, .failed = !bytes};
}
