#include "io/input/words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool ends_line(char letter) {
    return letter == '\n' || letter == '\r';
}

// Old editors end a file with Ctrl-Z.
static bool is_space(char letter) {
    return letter == ' ' || (letter >= '\t' && letter <= '\r') || letter == '\x1a';
}

Words words_start(const char *bytes, size_t length) {
    const bool is_marked = length >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0;
    return (Words){.at = bytes + (is_marked ? 3 : 0), .end = bytes + length, .line = 1};
}

static Word take_word(Words *words) {
    const char *start = words->at;
    while (words->at < words->end && !is_space(*words->at))
        words->at++;
    return (Word){start, (size_t)(words->at - start)};
}

Word words_next(Words *words) {
    long long lines = 0;
    for (; words->at < words->end && is_space(*words->at); words->at++)
        lines += *words->at == '\n';
    if (words->at < words->end)
        words->line += lines;
    return take_word(words);
}

Word words_next_on_line(Words *words) {
    while (words->at < words->end && is_space(*words->at) && !ends_line(*words->at))
        words->at++;
    const Word word = take_word(words);
    return word_is(word, "\\") ? words_next(words) : word;
}

void words_skip_line(Words *words) {
    while (words->at < words->end && !ends_line(*words->at))
        words->at++;
}

bool word_is(Word word, const char *keyword) {
    return word.length == strlen(keyword) && strncasecmp(word.start, keyword, word.length) == 0;
}

bool word_to_number(Word word, double *number) {
    char text[128], *end;
    if (word.length == 0 || word.length >= sizeof text)
        return false;
    memcpy(text, word.start, word.length);
    text[word.length] = '\0';
    *number = strtod(text, &end);
    return end == text + word.length && !strpbrk(text, "xX");
}

Text word_quoted(Word word) {
    enum { SHOWN = 24 };
    if (word.length == 0)
        return text_format("nothing");
    Text text = text_format("'");
    for (size_t i = 0; i < word.length && i < SHOWN; i++)
        text_append(&text, "%c", isprint((unsigned char)word.start[i]) ? word.start[i] : '?');
    text_append(&text, "%s'", word.length > SHOWN ? "..." : "");
    return text;
}
