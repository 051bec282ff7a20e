#include "data/reader/encoding.h"

#include <errno.h>
#include <string.h>
#include <uchardet.h>
#include <utf8proc.h>

#include "data/base/memory.h"

enum { MOST_UTF8_BYTES_A_BYTE = 4 };

static const char WESTERN[] = "Windows-1252";

/* The names of uchardet's that can be believed. In a table's few words it cannot tell Latin code pages apart, or even
 * from UTF-8: it takes "Clôture" for IBM852. The first release read those as Windows-1252, which must go on. */
static const struct {
    const char *detected, *name;
} OTHER_SCRIPTS[] = {{"GB18030", "GB18030"}, {"BIG5", "Big5"}, {"SHIFT_JIS", "CP932"},
                     {"EUC-JP", "EUC-JP"},   {"UHC", "CP949"}, {"WINDOWS-1251", "Windows-1251"}};

static bool open_converter(Decoder *decoder, const char *name, Error *error) {
    decoder->converter = iconv_open("UTF-8", name);
    if ((intptr_t)decoder->converter == -1)
        return errno == EINVAL
                   ? FAIL_USAGE(error, "`encoding` \"%.60s\" is unknown here; iconv -l lists the names", name)
                   : FAIL(error, "cannot convert %.60s text: %s", name, strerror(errno));
    decoder->name = name;
    return true;
}

/* uchardet takes UTF-16 without a byte-order mark for ASCII. */
static const char *utf16_encoding(const char *bytes, size_t size) {
    if (size < 4) return NULL;
    if (memcmp(bytes, "\xff\xfe", 2) == 0 || (bytes[0] && !bytes[1] && bytes[2] && !bytes[3])) return "UTF-16LE";
    if (memcmp(bytes, "\xfe\xff", 2) == 0 || (!bytes[0] && bytes[1] && !bytes[2] && bytes[3])) return "UTF-16BE";
    return NULL;
}

bool decoder_start(Decoder *decoder, const char *given, const char *head, size_t size, Error *error) {
    const char *name = given ? given : utf16_encoding(head, size);
    *decoder = (Decoder){.is_strict = name != NULL};
    return !name || open_converter(decoder, name, error);
}

void decoder_destroy(Decoder *decoder) {
    if (decoder->name) iconv_close(decoder->converter);
    *decoder = (Decoder){0};
}

/* Appends as much as is well formed, and returns the count of bytes left over. */
static size_t convert(const Decoder *decoder, char *bytes, size_t size, Buffer *text) {
    size_t room = MOST_UTF8_BYTES_A_BYTE * size;
    char *end = buffer_extend(text, room);
    if (!end || size == 0) return 0;
    iconv(decoder->converter, &bytes, &size, &end, &room);
    text->size -= room;
    *end = '\0';
    return size;
}

void decoder_convert(const Decoder *decoder, Buffer *bytes, Buffer *text) {
    size_t left = convert(decoder, bytes->bytes, bytes->size, text);
    memmove(bytes->bytes, bytes->bytes + bytes->size - left, left);
    bytes->size = left;
}

static bool is_valid_utf8(const char *text, size_t size) {
    for (const char *end = text + size; text < end;) {
        for (uint64_t words[4]; end - text >= (ptrdiff_t)sizeof words; text += sizeof words) {
            memcpy(words, text, sizeof words);
            if ((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080U) break;
        }
        int32_t code;
        while (text < end && (unsigned char)*text < 0x80) text++;
        utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)text, end - text, &code);
        if (length < 0) return false;
        text += length;
    }
    return true;
}

static bool detect_encoding(Decoder *decoder, const Buffer *lines, Error *error) {
    uchardet_t detector = uchardet_new();
    bool ok = uchardet_handle_data(detector, lines->bytes, lines->size) == 0 || FAIL(error, "out of memory");
    uchardet_data_end(detector);
    const char *name = WESTERN;
    for (size_t i = 0; i < COUNT_OF(OTHER_SCRIPTS); i++)
        if (strcmp(uchardet_get_charset(detector), OTHER_SCRIPTS[i].detected) == 0) name = OTHER_SCRIPTS[i].name;
    uchardet_delete(detector);
    return ok && open_converter(decoder, name, error);
}

bool decoder_convert_lines(Decoder *decoder, Buffer *lines, Error *error) {
    bool by_line = !decoder->name || decoder->name == WESTERN;
    if (by_line && is_valid_utf8(lines->bytes, lines->size)) return true;
    if (!decoder->name) TRY(detect_encoding(decoder, lines, error));
    Buffer text = {0};
    for (char *line = lines->bytes, *end = line + lines->size, *next; line < end; line = next) {
        next = MIN(line + strcspn(line, "\r\n") + 1, end);
        size_t left = (size_t)(next - line);
        /* Files that were concatenated may be partly UTF-8. */
        if (decoder->name == WESTERN && is_valid_utf8(line, left))
            buffer_append(&text, line, left);
        else
            for (; (left = convert(decoder, next - left, left, &text)) > 0; left--) buffer_append_text(&text, "?");
    }
    buffer_destroy(lines);
    *lines = text;
    return buffer_check(lines, error);
}
