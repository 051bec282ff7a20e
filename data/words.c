#include "data/words.h"

#include <string.h>
#include <utf8proc.h>

#include "data/base/memory.h"

enum { LONGEST_DECOMPOSITION = 8, END_OF_CYRILLIC = 0x530 };

/* Unicode does not split these into a letter and an accent. */
static const struct {
    int32_t letter;
    char plain;
} STROKED_LETTERS[] = {{0xe6, 'a'},  {0xf0, 'd'},  {0xf8, 'o'},  {0xfe, 't'}, {0x111, 'd'},
                       {0x127, 'h'}, {0x131, 'i'}, {0x142, 'l'}, {0x153, 'o'}};

static int lower(int c) { return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c; }

bool starts_in_any_case(const char *text, const char *start) {
    for (; *start; text++, start++)
        if (lower(*text) != lower(*start)) return false;
    return true;
}

bool equal_in_any_case(const char *left, const char *right) {
    return starts_in_any_case(left, right) && !left[strlen(right)];
}

/* Returns how many letters stand for the character. What is no letter or digit becomes a space. */
static size_t fold(int32_t code, bool any_script, int32_t letters[LONGEST_DECOMPOSITION]) {
    letters[0] = ' ';
    if (code < 0x80) {
        if ((lower(code) >= 'a' && lower(code) <= 'z') || is_digit((char)code) || code == '%') letters[0] = lower(code);
        return 1;
    }
    utf8proc_category_t category = utf8proc_category(code);
    bool is_latin_or_cyrillic = (code >= 0xc0 && code < 0x370) || (code >= 0x400 && code < END_OF_CYRILLIC);
    if (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_ND || !(is_latin_or_cyrillic || any_script))
        return 1;
    /* In later scripts a mark makes another letter. */
    int options = UTF8PROC_CASEFOLD | (code < END_OF_CYRILLIC ? UTF8PROC_DECOMPOSE | UTF8PROC_STRIPMARK : 0);
    utf8proc_ssize_t count =
        utf8proc_decompose_char(code, letters, LONGEST_DECOMPOSITION, (utf8proc_option_t)options, NULL);
    for (size_t i = 0; i < COUNT_OF(STROKED_LETTERS); i++)
        if (letters[0] == STROKED_LETTERS[i].letter) letters[0] = (unsigned char)STROKED_LETTERS[i].plain;
    return count < 0 ? 0 : MIN((size_t)count, LONGEST_DECOMPOSITION);
}

static bool fold_text(const char *text, size_t size, bool any_script, char words[WORDS_SIZE]) {
    size_t used = 0;
    bool fits = true;
    for (const char *end = text + size; text < end && fits;) {
        int32_t code = (unsigned char)*text, letters[LONGEST_DECOMPOSITION];
        utf8proc_ssize_t length = code < 0x80 ? 1 : utf8proc_iterate((const uint8_t *)text, end - text, &code);
        text += MAX(length, 1);
        size_t count = fold(length < 0 ? ' ' : code, any_script, letters);
        for (size_t i = 0; i < count && fits; i++) {
            if (letters[i] == ' ' && (used == 0 || words[used - 1] == ' ')) continue;
            fits = used + sizeof(int32_t) < WORDS_SIZE;
            if (fits) used += (size_t)utf8proc_encode_char(letters[i], (uint8_t *)words + used);
        }
    }
    words[used - (used && words[used - 1] == ' ')] = '\0';
    return fits;
}

void words_fold(const char *text, size_t size, char words[WORDS_SIZE]) { fold_text(text, size, false, words); }

bool words_fold_any_script(const char *text, char words[WORDS_SIZE]) {
    return fold_text(text, strlen(text), true, words);
}

bool names_match(const char *left, const char *right) {
    char left_words[WORDS_SIZE], right_words[WORDS_SIZE];
    if (equal_in_any_case(left, right)) return true;
    return words_fold_any_script(left, left_words) && words_fold_any_script(right, right_words) && *left_words &&
           strcmp(left_words, right_words) == 0;
}

bool words_include(const char *list, const char *word, size_t size, bool or_longer) {
    while (size && *list) {
        size_t length = strcspn(list, " ");
        if ((length == size || (or_longer && length > size)) && memcmp(list, word, size) == 0) return true;
        list += length + (list[length] == ' ');
    }
    return false;
}
