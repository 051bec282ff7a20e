#include "data/reader/not_csv.h"

#include <string.h>

#include "data/base/memory.h"
#include "data/words.h"

static const char WORKBOOK[] = "a spreadsheet workbook; save the sheet as CSV";
static const char WEB_PAGE[] = "a web page, not a table of prices; the download probably failed, so fetch it again";
static const char JSON[] = "JSON, perhaps a vendor's error message; ask the vendor for CSV";

static const struct {
    const char *start, *later, *reason;
} SIGNATURES[] = {
    {"PK\3\4", "[Content_Types].xml", WORKBOOK},
    {"PK\3\4", "xl/work", WORKBOOK},
    {"PK\3\4", "opendocument.spreadsheet", WORKBOOK},
    {"PK\3\4", "", "a zip archive, where a plain file is needed; unzip it"},
    {"PK\5\6", "", "an empty zip archive; download it again"},
    {"\xd0\xcf\x11\xe0", "", WORKBOOK},
    {"PAR1", "", "a Parquet file; convert it to CSV, as with pandas.read_parquet(FILE).to_csv(...)"},
    {"ARROW1", "", "an Arrow file; convert it to CSV, as with pandas.read_feather(FILE).to_csv(...)"},
    {"\x89HDF", "", "an HDF5 file; convert it to CSV"},
    {"SQLite format 3", "", "an SQLite database; export the prices as CSV, or name a database of runs with `db`"},
    {"%PDF", "", "a PDF document; export the prices as CSV"},
    {"BZh", "1AY&SY", "compressed with bzip2; unpack it, or pipe it in from bzcat"},
    {"\3757zXZ", "", "compressed with xz; unpack it, or pipe it in from xzcat"},
    {"\x28\xb5\x2f\xfd", "", "compressed with Zstandard; unpack it, or pipe it in from zstdcat"},
    {"7z\xbc\xaf", "", "a 7-Zip archive; unpack it"},
    {"Rar!", "", "a RAR archive; unpack it"},
    {"version https://git-lfs", "", "a Git LFS pointer; run git lfs pull to get the file itself"},
    {"<!", "", WEB_PAGE},
    {"<html", "", WEB_PAGE},
    {"<head", "", WEB_PAGE},
    {"<body", "", WEB_PAGE},
    {"<table", "", "a table in a web page; open it in a spreadsheet and save it as CSV"},
    {"<?xml", "", "XML or a web page; export the prices as CSV"},
    {"{", "\"", JSON},
    {"[", "{\"", JSON},
    {"[[", "", JSON},
};

/* NULL if it may be CSV. */
static const char *other_form(const ByteStream *stream) {
    size_t size;
    const char *bytes = byte_stream_head(stream, &size);
    if (size == 0) return "empty";
    size_t at = size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    while (at < size && bytes[at] && strchr(" \t\n\v\f\r", bytes[at])) at++;
    for (size_t i = 0; i < COUNT_OF(SIGNATURES); i++) {
        size_t length = strlen(SIGNATURES[i].start);
        if (length <= size - at && starts_in_any_case(bytes + at, SIGNATURES[i].start) &&
            memmem(bytes, size, SIGNATURES[i].later, strlen(SIGNATURES[i].later)))
            return SIGNATURES[i].reason;
    }
    return NULL;
}

bool check_is_csv(const ByteStream *stream, Error *error) {
    const char *form = other_form(stream);
    return !form || FAIL(error, "%s is %s", byte_stream_name(stream), form);
}

bool is_workbook(const ByteStream *stream) { return other_form(stream) == WORKBOOK; }
