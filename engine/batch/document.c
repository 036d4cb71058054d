#include "engine/batch/document.h"

#include "engine/base/error.h"
#include "engine/text/sentences.h"
#include "engine/text/symbols.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_RECORD_BYTES = 1 << 30, USUAL_WORDS = 64, USUAL_PIECES = 160 };

/* The pointers and then the names, in one allocation. NULL: out of memory. */
static const char **copy_names(const char *const *names, size_t count) {
    size_t bytes = count * sizeof *names;
    for (size_t i = 0; i < count; i++) {
        bytes += strlen(names[i]) + 1;
    }
    const char **copy = malloc(bytes);
    if (!copy) {
        return NULL;
    }
    char *text = (char *)(copy + count);
    for (size_t i = 0; i < count; i++) {
        copy[i] = text;
        text = stpcpy(text, names[i]) + 1;
    }
    return copy;
}

bool ht_document_init(ht_document *document, const ht_record *record, const ht_record_options *options,
                      ht_error *error) {
    *document = (ht_document){.record = *record, .options = *options};
    document->record.parts = NULL;
    document->options.skip = NULL;
    if (options->skip_count > 0) {
        document->options.skip = copy_names(options->skip, options->skip_count);
        if (!document->options.skip) {
            return ht_fail_memory(error);
        }
    }
    size_t bytes = 0;
    for (size_t i = 0; i < record->part_count; i++) {
        if (record->parts[i].length >= MAX_RECORD_BYTES - bytes) {
            return ht_fail(error, HT_ERROR_TOO_LARGE, "the record's text is longer than 1 GiB");
        }
        bytes += record->parts[i].length + 1;
    }
    ht_string *parts = malloc(record->part_count * sizeof *parts + bytes + 1);
    if (!parts) {
        return ht_fail_memory(error);
    }
    char *text = (char *)(parts + record->part_count);
    document->text = (ht_string){text, bytes ? bytes - 1 : 0};
    for (size_t i = 0; i < record->part_count; i++) {
        parts[i] = (ht_string){text, record->parts[i].length};
        if (parts[i].length > 0) {
            memcpy(text, record->parts[i].data, parts[i].length);
        }
        text += parts[i].length;
        *text++ = ' ';
    }
    document->record.parts = parts;
    document->fields = record->tokens ? &document->text : parts;
    document->field_count = record->tokens ? 1 : record->part_count;
    return true;
}

static void free_words(ht_document *document) {
    free(document->words.words.items);
    free(document->words.pieces.items);
    document->words = (ht_words){0};
}

void ht_document_destroy(ht_document *document) {
    for (size_t i = 0; document->plains && i < document->field_count; i++) {
        ht_plain_free(document->plains[i]);
    }
    free(document->plains);
    free(document->sentences.items);
    free((void *)document->record.parts);
    free((void *)document->options.skip);
    free_words(document);
}

static bool check_encoding(const ht_document *document, ht_error *error) {
    size_t bad = ht_utf8_check(document->text);
    if (bad == document->text.length) {
        return true;
    }
    const ht_string *part = document->record.parts;
    while (part->data + part->length <= document->text.data + bad) {
        part++;
    }
    return ht_fail(error, HT_ERROR_ENCODING, "%s %td is not UTF-8 at its byte %td",
                   document->record.tokens ? "token" : "field", part - document->record.parts,
                   document->text.data + bad - part->data);
}

static bool start(ht_document *document, ht_error *error) {
    document->started = true;
    document->plains = calloc(document->field_count + 1, sizeof *document->plains);
    if (!document->plains || !ht_array_reserve(&document->words.words, USUAL_WORDS) ||
        !ht_array_reserve(&document->words.pieces, USUAL_PIECES)) {
        return ht_fail_memory(error);
    }
    return check_encoding(document, error);
}

static bool find_sentence(ht_document *document, ht_string text, ht_range *sentence) {
    if (!document->record.tokens) {
        return ht_next_sentence(text, document->record.newlines, &document->cursor, sentence);
    }
    *sentence = ht_utf8_trim(text, (ht_range){(uint32_t)document->cursor, (uint32_t)text.length});
    document->cursor = text.length;
    return sentence->start < sentence->end;
}

static ht_plain_options plain_options(const ht_document *document) {
    const ht_record *record = &document->record;
    if (record->tokens) {
        return (ht_plain_options){0};
    }
    return (ht_plain_options){.markup = record->markup,
                              .skip = document->options.skip,
                              .skip_count = document->options.skip_count,
                              .joins_lines = record->newlines == HT_NEWLINES_WRAP};
}

/* The tokenizer reads a copy in which symbols stand apart. The words' bytes are counted in `text` all the same. */
static bool find_words(const ht_tokenizer *tokenizer, ht_string text, ht_range sentence, ht_words *words) {
    ht_rewrite spaced = {.source = {text.data + sentence.start, sentence.end - sentence.start}};
    ht_space_symbols(&spaced);
    bool found = ht_rewrite_finish(&spaced);
    if (found) {
        ht_string copy = ht_rewrite_text(&spaced);
        found = ht_tokenize(tokenizer, copy, (ht_range){0, (uint32_t)copy.length}, words);
    }
    for (size_t i = 0; found && i < words->words.count; i++) {
        ht_range bytes = ht_rewrite_source(&spaced, words->words.items[i].bytes);
        words->words.items[i].bytes = (ht_range){sentence.start + bytes.start, sentence.start + bytes.end};
    }
    ht_rewrite_destroy(&spaced);
    return found;
}

/* Reads the field's next sentence, or moves to the next field. False: out of memory. */
static bool step(ht_document *document, const ht_tokenizer *tokenizer) {
    uint32_t field = document->field;
    if (!document->plains[field]) {
        document->plains[field] = ht_plain_new(document->fields[field], plain_options(document));
        if (!document->plains[field]) {
            return false;
        }
    }
    ht_string text = ht_document_readable(document, field);
    ht_range sentence;
    if (!find_sentence(document, text, &sentence)) {
        document->field++;
        document->cursor = 0;
        return true;
    }
    ht_range source = ht_document_source(document, field, sentence);
    document->words.words.count = document->words.pieces.count = document->next_word = 0;
    if (!ht_array_push(&document->sentences, (ht_sentence){field, source.start, source.end})) {
        return false;
    }
    return find_words(tokenizer, text, sentence, &document->words);
}

bool ht_document_advance(ht_document *document, const ht_tokenizer *tokenizer, ht_error *error) {
    if (!document->started && !start(document, error)) {
        return false;
    }
    while (!ht_document_has_words(document)) {
        if (document->field == document->field_count) {
            free_words(document);
            break;
        }
        if (!step(document, tokenizer)) {
            return ht_fail_memory(error);
        }
    }
    return true;
}

ht_string ht_document_readable(const ht_document *document, uint32_t field) {
    return ht_plain_text(document->plains[field]);
}

uint32_t ht_document_field_start(const ht_document *document, uint32_t field) {
    return (uint32_t)(document->fields[field].data - document->text.data);
}

ht_range ht_document_source(const ht_document *document, uint32_t field, ht_range readable) {
    ht_range source = ht_plain_source(document->plains[field], readable);
    uint32_t start = ht_document_field_start(document, field);
    return (ht_range){start + source.start, start + source.end};
}
