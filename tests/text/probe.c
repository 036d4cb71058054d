/* Reads texts, each after its length as four bytes in the machine's order, and prints a line of numbers for each:
 *
 *   text_probe words VOCAB [OPTION...]   start, end, number of pieces and the pieces, of each word
 *   text_probe sentences [break]         start and end of each sentence
 *   text_probe plain                     value, and start and end in the markup, of each byte of its text
 *   text_probe cleaned                   each byte that the tokenizer would get for a text without markup
 *
 * With `quiet`, it prints only how many it found, so that the work can be timed. */
#include "engine/text/markup.h"
#include "engine/text/plain.h"
#include "engine/text/sentences.h"
#include "engine/text/symbols.h"
#include "engine/tokenizers/tokenizer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef HT_ARRAY(char) bytes;

typedef struct probe probe;
struct probe {
    bool (*print)(probe *self, ht_string text);
    ht_tokenizer *tokenizer;
    ht_words found;
    ht_newlines newlines;
    bool quiet;
    size_t count;
};

static bool given(char **arguments, const char *wanted) {
    while (*arguments && strcmp(*arguments, wanted) != 0) {
        arguments++;
    }
    return *arguments != NULL;
}

static ht_tokenizer *open_tokenizer(const char *path, char **flags) {
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        return NULL;
    }
    bytes content = {0};
    while (!feof(file) && !ferror(file) && ht_array_reserve(&content, BUFSIZ)) {
        content.count += fread(content.items + content.count, 1, BUFSIZ, file);
    }
    fclose(file);
    ht_tokenizer_options options = {.lower_case = given(flags, "lower"),
                                    .strip_accents = given(flags, "strip"),
                                    .split_cjk = given(flags, "cjk"),
                                    .spell_greek = given(flags, "greek"),
                                    .plain_punctuation = given(flags, "punctuation"),
                                    .recase_capitals = given(flags, "capitals")};
    ht_error error = {0};
    ht_tokenizer *tokenizer = ht_tokenizer_new((ht_string){content.items, content.count}, options, &error);
    if (!tokenizer) {
        fprintf(stderr, "%s: %s\n", path, error.message);
    }
    free(content.items);
    return tokenizer;
}

static bool print_words(probe *self, ht_string text) {
    ht_words *found = &self->found;
    found->words.count = found->pieces.count = 0;
    bool done = ht_tokenize(self->tokenizer, text, (ht_range){0, (uint32_t)text.length}, found);
    self->count += found->pieces.count;
    for (size_t i = 0; i < found->words.count && !self->quiet; i++) {
        ht_word word = found->words.items[i];
        printf("%u %u %u ", word.bytes.start, word.bytes.end, word.piece_count);
        for (uint32_t piece = 0; piece < word.piece_count; piece++) {
            printf("%d ", found->pieces.items[word.first_piece + piece]);
        }
    }
    return done;
}

static bool print_sentences(probe *self, ht_string text) {
    ht_range sentence;
    for (size_t cursor = 0; ht_next_sentence(text, self->newlines, &cursor, &sentence); self->count++) {
        if (!self->quiet) {
            printf("%u %u ", sentence.start, sentence.end);
        }
    }
    return true;
}

static bool print_plain(probe *self, ht_string markup) {
    ht_rewrite plain = {.source = markup};
    ht_read_markup(&plain, NULL, 0, false);
    bool done = ht_rewrite_finish(&plain);
    ht_string text = ht_rewrite_text(&plain);
    self->count += text.length;
    for (uint32_t i = 0; i < text.length && !self->quiet; i++) {
        ht_range source = ht_rewrite_source(&plain, (ht_range){i, i + 1});
        printf("%u %u %u ", (unsigned char)text.data[i], source.start, source.end);
    }
    ht_rewrite_destroy(&plain);
    return done;
}

static bool print_cleaned(probe *self, ht_string field) {
    ht_plain *plain = ht_plain_new(field, (ht_plain_options){0});
    if (!plain) {
        return false;
    }
    ht_rewrite spaced = {.source = ht_plain_text(plain)};
    ht_space_symbols(&spaced);
    bool done = ht_rewrite_finish(&spaced);
    ht_string text = ht_rewrite_text(&spaced);
    self->count += text.length;
    for (size_t i = 0; i < text.length && !self->quiet; i++) {
        printf("%u ", (unsigned char)text.data[i]);
    }
    ht_rewrite_destroy(&spaced);
    ht_plain_free(plain);
    return done;
}

static probe probe_for(char **arguments) {
    probe self = {.quiet = given(arguments, "quiet"),
                  .newlines = given(arguments, "break") ? HT_NEWLINES_BREAK : HT_NEWLINES_WRAP};
    if (given(arguments, "words") && arguments[1]) {
        self.tokenizer = open_tokenizer(arguments[1], arguments);
        self.print = self.tokenizer ? print_words : NULL;
    } else if (given(arguments, "sentences")) {
        self.print = print_sentences;
    } else if (given(arguments, "plain")) {
        self.print = print_plain;
    } else if (given(arguments, "cleaned")) {
        self.print = print_cleaned;
    }
    return self;
}

int main(int count, char **arguments) {
    probe self = probe_for(arguments + (count > 0));
    bool going = self.print != NULL;
    bytes text = {0};
    for (uint32_t length = 0; going && fread(&length, sizeof length, 1, stdin) == 1;) {
        going = ht_array_reserve(&text, (size_t)length + 1) && fread(text.items, 1, length, stdin) == length &&
                self.print(&self, (ht_string){text.items, length}) && (self.quiet || putchar('\n') != EOF);
    }
    if (self.quiet) {
        printf("%zu\n", self.count);
    }
    free(text.items);
    free(self.found.words.items);
    free(self.found.pieces.items);
    ht_tokenizer_free(self.tokenizer);
    return going ? EXIT_SUCCESS : EXIT_FAILURE;
}
