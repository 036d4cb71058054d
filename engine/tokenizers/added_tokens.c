#include "engine/tokenizers/added_tokens.h"

#include "engine/text/characters.h"

#include <stdlib.h>

void ht_added_tokens_destroy(ht_added_tokens *added) {
    for (size_t i = 0; i < added->tokens.count; i++) {
        free(added->tokens.items[i].content);
    }
    free(added->tokens.items);
    ht_vocabulary_free(added->index);
}

static bool is_word_character(uint32_t code) {
    return code == '_' || ht_character_group_of(code) != HT_GROUP_OTHER || ht_character_is_mark(code);
}

static bool stands_alone(ht_string sentence, size_t start, size_t end) {
    if (start > 0 && is_word_character(ht_utf8_previous(sentence.data, &start))) {
        return false;
    }
    return end == sentence.length || !is_word_character(ht_utf8_next(sentence.data, &end));
}

const ht_added_token *ht_added_tokens_match(const ht_added_tokens *added, ht_string sentence, size_t offset,
                                            size_t *length) {
    int32_t index = 0;
    *length = ht_vocabulary_longest(added->index, (ht_string){sentence.data + offset, sentence.length - offset}, false,
                                    &index);
    if (*length == 0) {
        return NULL;
    }
    const ht_added_token *token = &added->tokens.items[index];
    if (token->single_word && !stands_alone(sentence, offset, offset + *length)) {
        return NULL;
    }
    return token;
}
