/* A record's own copy of its text, which yields one sentence at a time, as the batcher needs them.
 *
 * All parts lie in one buffer with a space between them, which is also what tokens mean. One thread at a time moves
 * the cursor; any thread may look at a field that the cursor has reached. */
#ifndef HT_ENGINE_BATCH_DOCUMENT_H
#define HT_ENGINE_BATCH_DOCUMENT_H

#include "engine/text/plain.h"
#include "engine/tokenizers/tokenizer.h"

typedef struct {
    ht_record record;          /* Its parts point into `text`. */
    ht_record_options options; /* With its own copy of the names. */
    ht_string text;
    const ht_string *fields;
    size_t field_count;
    ht_plain **plains; /* (field_count), each from when the cursor reaches its field */

    bool started;
    uint32_t field;
    size_t cursor;                   /* In the readable text of that field. */
    HT_ARRAY(ht_sentence) sentences; /* So far, in bytes of `text`. The last is the present one. */
    ht_words words;                  /* Of the present sentence. */
    uint32_t next_word;              /* Its first that has not been handed on. */
} ht_document;

/* The document must not move afterwards. Destroy it also if this fails. */
bool ht_document_init(ht_document *document, const ht_record *record, const ht_record_options *options,
                      ht_error *error);
void ht_document_destroy(ht_document *document);

static inline bool ht_document_has_words(const ht_document *document) {
    return document->next_word < document->words.words.count;
}

/* Moves on until it has words or has ended. False: an error. */
bool ht_document_advance(ht_document *document, const ht_tokenizer *tokenizer, ht_error *error);

/* A field as the model reads it. Words count their bytes in this. */
ht_string ht_document_readable(const ht_document *document, uint32_t field);

/* From bytes of that to bytes of `text`. */
ht_range ht_document_source(const ht_document *document, uint32_t field, ht_range readable);

/* Where a field starts in `text`. */
uint32_t ht_document_field_start(const ht_document *document, uint32_t field);

#endif
