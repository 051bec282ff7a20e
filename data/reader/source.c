#include "data/reader/source.h"

#include <string.h>

#include "data/base/memory.h"
#include "data/reader/size_limits.h"

enum { USUAL_BLOCK_SIZE = 1 << 16, LONGEST_CHARACTER = 8 };

bool source_create(Source *source, ByteStream *stream, const char *encoding, size_t block_size, Error *error) {
    *source = (Source){
        .stream = stream, .name = byte_stream_name(stream), .block_size = block_size ? block_size : USUAL_BLOCK_SIZE};
    size_t size;
    const char *head = byte_stream_head(stream, &size);
    return decoder_start(&source->decoder, encoding, head, size, error);
}

static void free_blocks(TextBlock *block) {
    for (TextBlock *next; block; block = next) {
        next = block->next;
        buffer_destroy(&block->text);
        memory_free(block);
    }
}

void source_destroy(Source *source) {
    free_blocks(source->first);
    free_blocks(source->spare);
    decoder_destroy(&source->decoder);
    buffer_destroy(&source->undecoded);
    buffer_destroy(&source->unfinished_line);
    *source = (Source){0};
}

static bool append_text(Source *source, Buffer *text, Error *error) {
    Buffer *bytes = source->decoder.is_strict ? &source->undecoded : text;
    char *room = buffer_extend(bytes, source->block_size);
    size_t size;
    TRY(buffer_check(bytes, error) && byte_stream_read(source->stream, room, source->block_size, &size, error));
    bytes->size -= source->block_size - size;
    room[size] = '\0';
    source->ended = size == 0;
    if (bytes == text) return true;
    decoder_convert(&source->decoder, bytes, text);
    if (bytes->size > (source->ended ? 0U : LONGEST_CHARACTER))
        return FAIL(error, "%s is damaged, or is not %.60s text; export it again, or give its `encoding`", source->name,
                    source->decoder.name);
    return buffer_check(text, error);
}

/* A carriage return at the very end may be only half of a line's ending. Zero if no line ends at `from` or later. */
static size_t size_of_whole_lines(const Buffer *text, size_t from) {
    for (size_t size = text->size; size > from; size--)
        if (text->bytes[size - 1] == '\n' || (text->bytes[size - 1] == '\r' && size < text->size)) return size;
    return 0;
}

/* A line beyond the limit ends the file, and is refused when it is read. */
static bool fill_block(Source *source, Buffer *text, Error *error) {
    buffer_clear(text);
    buffer_append(text, source->unfinished_line.bytes, source->unfinished_line.size);
    size_t size = 0;
    while (size == 0 && !source->ended) {
        size_t searched = text->size ? text->size - 1 : 0;
        TRY(append_text(source, text, error));
        size = size_of_whole_lines(text, searched);
        source->ended |= size == 0 && text->size > LONGEST_LINE + 1;
    }
    if (source->ended) size = text->size;
    buffer_clear(&source->unfinished_line);
    buffer_append(&source->unfinished_line, text->bytes + size, text->size - size);
    text->bytes[text->size = size] = '\0';
    TRY(buffer_check(&source->unfinished_line, error));
    return source->decoder.is_strict || size == 0 || decoder_convert_lines(&source->decoder, text, error);
}

static bool load_block(Source *source, Error *error) {
    TRY(source->spare || ALLOCATE(source->spare, 1, error));
    TextBlock *block = source->spare;
    TRY(fill_block(source, &block->text, error));
    if (block->text.size == 0) return true;
    source->spare = block->next;
    block->next = NULL;
    *(source->last ? &source->last->next : &source->first) = block;
    source->last = block;
    source->block_count++;
    return true;
}

void source_load(Source *source, size_t block_count) {
    while (!source->ended && source->block_count < block_count)
        if (!load_block(source, &source->failure)) source->ended = true;
}

bool source_next(Source *source, const TextBlock *block, const TextBlock **next, Error *error) {
    if (block == source->last) source_load(source, source->block_count + 1);
    *next = block ? block->next : source->first;
    if (*next || source->failure.kind == ERROR_NONE) return true;
    *error = source->failure;
    return false;
}

void source_release_first(Source *source) {
    TextBlock *block = source->first;
    source->first = block->next;
    if (!source->first) source->last = NULL;
    source->block_count--;
    block->next = source->spare;
    source->spare = block;
}

const char *source_encoding(const Source *source) { return source->decoder.name ? source->decoder.name : "UTF-8"; }
