/* Prints the words and pieces of texts, for comparing with Hugging Face:  engine_pieces FOLDER
 * Each text comes on standard input after its length, as 32 bits. Its line of output has, for each word, the start and
 * end in bytes, the number of pieces, and the pieces. */
#include "engine/model/model.h"

#include <stdlib.h>

static bool print_words(const ht_tokenizer *tokenizer, ht_string text) {
    ht_words found = {0};
    bool done = ht_tokenize(tokenizer, text, (ht_range){0, (uint32_t)text.length}, &found);
    for (size_t w = 0; done && w < found.words.count; w++) {
        ht_word word = found.words.items[w];
        printf("%u %u %u ", word.bytes.start, word.bytes.end, word.piece_count);
        for (uint32_t i = 0; i < word.piece_count; i++) {
            printf("%d ", found.pieces.items[word.first_piece + i]);
        }
    }
    putchar('\n');
    free(found.words.items);
    free(found.pieces.items);
    return done;
}

int main(int argc, char **argv) {
    ht_error error = {.message = "usage: engine_pieces FOLDER"};
    ht_model *model = argc == 2 ? ht_model_open(argv[1], &error) : NULL;
    if (!model) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    bool fine = true;
    for (uint32_t length = 0; fine && fread(&length, sizeof length, 1, stdin) == 1;) {
        char *text = malloc((size_t)length + 1);
        fine = text && fread(text, 1, length, stdin) == length;
        if (fine) {
            fine = print_words(model->tokenizer, (ht_string){text, length});
        }
        free(text);
    }
    ht_model_free(model);
    return !fine;
}
