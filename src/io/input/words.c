#include "io/input/words.h"

#include "io/input/numeral.h"

#include <ctype.h>

#include <string.h>
#include <strings.h>

static bool ends_line(char letter) {
    return letter == '\n' || letter == '\r';
}

// Old editors end a file with Ctrl-Z.
static bool is_space(char letter) {
    return letter == ' ' || (letter >= '\t' && letter <= '\r') || letter == '\x1a';
}

size_t words_mark_length(const char *bytes, size_t length) {
    return length >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

Words words_start(const char *bytes, size_t length) {
    return (Words){.at = bytes + words_mark_length(bytes, length), .end = bytes + length, .line = 1};
}

bool words_are_text(const Words *words) {
    enum { SAMPLE = 16 };
    return !memchr(words->at, '\0', words->end - words->at < SAMPLE ? (size_t)(words->end - words->at) : SAMPLE);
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

bool word_copy(Word word, char text[WORD_CAPACITY]) {
    if (word.length == 0 || word.length >= WORD_CAPACITY || memchr(word.start, '\0', word.length))
        return false;
    *(char *)mempcpy(text, word.start, word.length) = '\0';
    return true;
}

bool word_to_number(Word word, double *number) {
    char text[WORD_CAPACITY];
    const char *mark;
    return word_copy(word, text) && numeral_read(text, number, &mark) && !(mark && *mark == ',');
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
