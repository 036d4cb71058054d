#include "engine/tokenizers/tokenizer.h"

#include "engine/base/error.h"
#include "engine/text/capitals.h"
#include "engine/tokenizers/wordpiece.h"

#include <stdlib.h>
#include <string.h>

static bool find_special(const ht_vocabulary *vocabulary, const char *name, int32_t *id, ht_error *error) {
    *id = ht_vocabulary_find(vocabulary, (ht_string){name, strlen(name)});
    if (*id < 0) {
        return ht_fail(error, HT_ERROR_MODEL, "it has no line %s", name);
    }
    return true;
}

ht_tokenizer *ht_tokenizer_new(ht_string vocabulary, ht_tokenizer_options options, ht_error *error) {
    ht_tokenizer *tokenizer = calloc(1, sizeof *tokenizer);
    if (!tokenizer) {
        ht_set_no_memory(error);
        return NULL;
    }
    ht_word_splitter_init(&tokenizer->splitter, options);
    tokenizer->vocabulary = ht_wordpiece_read(vocabulary, error);
    if (!tokenizer->vocabulary || !find_special(tokenizer->vocabulary, "[UNK]", &tokenizer->info.unknown, error) ||
        !find_special(tokenizer->vocabulary, "[CLS]", &tokenizer->info.cls, error) ||
        !find_special(tokenizer->vocabulary, "[SEP]", &tokenizer->info.sep, error)) {
        ht_tokenizer_free(tokenizer);
        return NULL;
    }
    tokenizer->info.size = ht_vocabulary_size(tokenizer->vocabulary);
    return tokenizer;
}

void ht_tokenizer_free(ht_tokenizer *tokenizer) {
    if (tokenizer) {
        free(tokenizer->normalizer.charsmap);
        ht_added_tokens_destroy(&tokenizer->added);
        ht_vocabulary_free(tokenizer->vocabulary);
        ht_bpe_free(tokenizer->bpe);
        free(tokenizer->unigram.scores);
        free(tokenizer);
    }
}

ht_vocabulary_info ht_tokenizer_vocabulary(const ht_tokenizer *tokenizer) {
    return tokenizer->info;
}

typedef struct {
    size_t start, end; /* In the sentence's normalized text. */
    bool after_space, too_long;
} collected_word;

/* One call of ht_tokenize. */
typedef struct {
    const ht_tokenizer *tokenizer;
    ht_string source;
    ht_words *out;
    size_t first_word;
    bool in_capitals, after_apostrophe;
    /* Added tokens may cross words. So if there are any, the whole sentence is normalized before it gets pieces. */
    HT_ARRAY(char) text;
    HT_ARRAY(collected_word) collected;
} sentence;

typedef struct {
    char recased[HT_WORD_MAX_BYTES];
    ht_normalized_word normalized[2];
} word_buffers;

/* What the vocabulary lists sooner as it is ("US", "NATO") stays so: a vocabulary is in order of frequency. */
static ht_string in_title_case(const ht_vocabulary *vocabulary, ht_string word, bool after_apostrophe, char *out) {
    bool clitic = after_apostrophe && word.length == 1; /* JAPAN'S, WON'T */
    ht_string recased = ht_recase(word, !clitic, out);
    /* A word that is not listed has the id -1, which as unsigned comes last. */
    uint32_t as_it_is = (uint32_t)ht_vocabulary_find(vocabulary, word);
    if (!clitic && as_it_is < (uint32_t)ht_vocabulary_find(vocabulary, recased)) {
        return word;
    }
    return recased;
}

static ht_string normalize(sentence *self, ht_string word, word_buffers *buffers) {
    if (self->in_capitals) {
        word = in_title_case(self->tokenizer->vocabulary, word, self->after_apostrophe, buffers->recased);
        self->after_apostrophe = word.length == 1 && word.data[0] == '\'';
    }
    if (self->tokenizer->normalizer.step_count > 0) {
        word = ht_normalizer_apply(&self->tokenizer->normalizer, word, buffers->normalized);
    }
    return word;
}

/* Appends at least one piece. */
static bool append_pieces(const ht_tokenizer *tokenizer, ht_word_text word, ht_words *out) {
    if (!ht_array_reserve(&out->pieces, word.text.length + 1)) {
        return false;
    }
    int32_t *pieces = out->pieces.items + out->pieces.count;
    size_t count = 0;
    if (tokenizer->kind == HT_TOKENIZER_BPE) {
        count = ht_bpe_split(tokenizer->bpe, word.text, word.after_space, pieces);
    } else if (tokenizer->kind == HT_TOKENIZER_UNIGRAM) {
        count = ht_unigram_split(&tokenizer->unigram, word.text, word.after_space, pieces);
    } else if (!word.too_long) {
        count = ht_wordpiece_split(tokenizer->vocabulary, word.text, pieces);
    }
    if (count == 0) {
        pieces[count++] = tokenizer->info.unknown;
    }
    out->pieces.count += count;
    return true;
}

static bool split_word(void *context, ht_word_text word) {
    sentence *self = context;
    ht_words *out = self->out;
    word_buffers buffers;
    word.text = normalize(self, word.text, &buffers);
    if (out->words.count == self->first_word + 1) {
        word.after_space = self->tokenizer->space_before_first_word;
    }
    ht_word *last = &out->words.items[out->words.count - 1];
    last->first_piece = (uint32_t)out->pieces.count;
    if (!append_pieces(self->tokenizer, word, out)) {
        return false;
    }
    last->piece_count = (uint32_t)out->pieces.count - last->first_piece;
    return true;
}

/* ---- With added tokens ---- */

static bool collect_word(void *context, ht_word_text word) {
    sentence *self = context;
    word_buffers buffers;
    ht_string text = normalize(self, word.text, &buffers);
    if (!ht_array_reserve(&self->text, text.length + 1)) {
        return false;
    }
    if (word.after_space) {
        self->text.items[self->text.count++] = ' ';
    }
    size_t start = self->text.count;
    memcpy(self->text.items + start, text.data, text.length);
    self->text.count += text.length;
    return ht_array_push(&self->collected, (collected_word){start, self->text.count, word.after_space, word.too_long});
}

/* The added token at an offset within word *index, if there is one. *index then moves to the word where it ends. */
static const ht_added_token *find_added_token(const sentence *self, size_t *index, size_t offset, size_t *end) {
    size_t length = 0;
    const ht_added_token *token = ht_added_tokens_match(
        &self->tokenizer->added, (ht_string){self->text.items, self->text.count}, offset, &length);
    if (!token) {
        return NULL;
    }
    size_t last = *index;
    while (self->collected.items[last].end < offset + length) {
        last++;
    }
    const ht_word *words = self->out->words.items + self->first_word;
    ht_range source = {words[*index].bytes.start, words[last].bytes.end};
    if (!token->normalized &&
        !memmem(self->source.data + source.start, source.end - source.start, token->content, strlen(token->content))) {
        return NULL;
    }
    *index = last;
    *end = offset + length;
    return token;
}

/* Where the search for added tokens has come to. */
typedef struct {
    size_t index;                /* Of the collected word. */
    const ht_added_token *token; /* The one that the last piece is, if any. */
} cursor;

static bool has_space_before(const sentence *self, cursor at) {
    return self->collected.items[at.index].after_space && !(at.token && at.token->takes_space_after);
}

/* Appends the pieces of the cursor's word, and of those that added tokens join to it. Leaves it on the last of them. */
static bool split_around_added_tokens(sentence *self, cursor *at, uint32_t *first_piece) {
    const ht_tokenizer *tokenizer = self->tokenizer;
    bool spaced = has_space_before(self, *at);
    ht_word_text part = {.after_space = spaced || (at->token && tokenizer->space_after_added_token) ||
                                        (at->index == 0 && tokenizer->space_before_first_word)};
    size_t word_start = self->collected.items[at->index].start;
    size_t start = word_start;
    for (size_t offset = start; offset < self->collected.items[at->index].end;) {
        part.text = (ht_string){self->text.items + start, offset - start};
        const ht_added_token *token = find_added_token(self, &at->index, offset, &offset);
        if (!token) {
            ht_utf8_next(self->text.items, &offset);
            continue;
        }
        bool lone_space = start == word_start && part.text.length == 0 && spaced && tokenizer->keeps_lone_space &&
                          !token->takes_space_before;
        if (part.text.length > 0 && !append_pieces(tokenizer, part, self->out)) {
            return false;
        }
        if (lone_space) {
            /* It goes to the word before, because a flat tagger labels a word by its first piece. */
            int32_t space = ht_vocabulary_find(tokenizer->vocabulary, (ht_string){"", 0});
            if (!ht_array_push(&self->out->pieces, space >= 0 ? space : tokenizer->info.unknown)) {
                return false;
            }
            *first_piece = (uint32_t)self->out->pieces.count;
        }
        if (!ht_array_push(&self->out->pieces, token->id)) {
            return false;
        }
        at->token = token;
        start = offset;
        part.after_space = tokenizer->space_after_added_token;
    }
    collected_word last = self->collected.items[at->index];
    if (start == last.end && start > word_start) {
        return true;
    }
    at->token = NULL;
    part.text = (ht_string){self->text.items + start, last.end - start};
    part.too_long = last.too_long;
    return append_pieces(tokenizer, part, self->out);
}

static bool split_collected_words(sentence *self) {
    ht_words *out = self->out;
    size_t count = self->first_word;
    for (cursor at = {0}; at.index < self->collected.count; at.index++) {
        ht_word word = out->words.items[self->first_word + at.index];
        word.first_piece = (uint32_t)out->pieces.count;
        if (!split_around_added_tokens(self, &at, &word.first_piece)) {
            return false;
        }
        word.bytes.end = out->words.items[self->first_word + at.index].bytes.end;
        word.piece_count = (uint32_t)out->pieces.count - word.first_piece;
        if (count > self->first_word) {
            ht_word *before = &out->words.items[count - 1];
            before->piece_count = word.first_piece - before->first_piece;
        }
        out->words.items[count++] = word;
    }
    out->words.count = count;
    return true;
}

/* A token is normalized as a sentence is, so that the two can be compared. */
static bool index_added_token(ht_tokenizer *tokenizer, int32_t index) {
    const char *content = tokenizer->added.tokens.items[index].content;
    ht_string source = {content, strlen(content)};
    ht_words words = {0};
    sentence self = {.tokenizer = tokenizer};
    bool done = ht_split_words(&tokenizer->splitter, source, (ht_range){0, (uint32_t)source.length}, &words,
                               collect_word, &self);
    if (done && self.text.count > 0) {
        done = ht_vocabulary_add(tokenizer->added.index, index, (ht_string){self.text.items, self.text.count}, false);
    }
    free(words.words.items);
    free(self.text.items);
    free(self.collected.items);
    return done;
}

bool ht_tokenizer_index_added_tokens(ht_tokenizer *tokenizer) {
    int32_t count = (int32_t)tokenizer->added.tokens.count;
    tokenizer->added.index = ht_vocabulary_new(count);
    if (!tokenizer->added.index) {
        return false;
    }
    for (int32_t i = 0; i < count; i++) {
        if (!index_added_token(tokenizer, i)) {
            return false;
        }
    }
    return true;
}

bool ht_tokenize(const ht_tokenizer *tokenizer, ht_string text, ht_range range, ht_words *words) {
    sentence self = {tokenizer, text, words, .first_word = words->words.count};
    self.in_capitals = tokenizer->splitter.options.recase_capitals &&
                       ht_is_in_capitals((ht_string){text.data + range.start, range.end - range.start});
    if (tokenizer->added.tokens.count == 0) {
        return ht_split_words(&tokenizer->splitter, text, range, words, split_word, &self);
    }
    bool done = ht_split_words(&tokenizer->splitter, text, range, words, collect_word, &self);
    if (done) {
        done = split_collected_words(&self);
    }
    free(self.text.items);
    free(self.collected.items);
    return done;
}
