/*
 * Cuts XML into records as it streams by. expat says at which bytes each record starts and ends, and those bytes are
 * the record, which the record reader parses as it would a message.
 *
 * expat cannot go on after a fault. So a record that is malformed, too large or too deep is taken to end at the next
 * end tag of its name, and a new parse starts there, after being shown the tags that are open around it. Plain
 * records take the same way, since looking for a tag is much faster than parsing.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "worker/base/unicode.h"
#include "worker/files/parser.h"
#include "worker/files/xml_elements.h"
#include "worker/files/xml_scan.h"
#include "worker/formats/value_tree.h"
#include "worker/formats/xml/parser.h"
#include "worker/formats/xml/prolog.h"

enum { SLICE_BYTES = 16 * 1024, MAX_PROLOG_BYTES = 64 * 1024, DECLARATION_BYTES = 256 };

/* A new parse is shown the prolog and the open tags again, which is cheap while they are short. */
enum { CHEAP_RESTART_BYTES = 1024 };

typedef enum { BETWEEN_DOCUMENTS, PARSING, SEEKING_END_TAG, FAILED } xml_phase;

/* Offsets count the bytes of the whole file as UTF-8. */
typedef struct {
    uint64_t start, end;
    ht_string wrapper; /* The A of `A.B` in input.record. */
    bool too_large;
} record_span;

typedef struct {
    const file_options *options;
    recoder recode;
    bool encoding_known;
    xml_encoding encoding; /* The first document's. */
    buffer text;           /* What may still be needed... */
    uint64_t base;         /* ...from this offset on. */

    xml_phase phase;
    XML_Parser parser;
    int64_t origin;       /* The offset that expat calls 0. */
    uint64_t fed, parsed; /* How far expat has been given the text, and how far it has come. */
    bool priming, stopped;
    failure error; /* To report once the records before it are out. */

    uint64_t document_start, documents;
    bool has_root;
    buffer prolog; /* Only if it has a DOCTYPE. */
    bool has_doctype;
    buffer open_tags; /* "<a><b>": those around the records. */
    int open_count;

    bool in_record;
    record_span current;
    buffer end_tag; /* "</NAME" */
    int depth;      /* Within the record. */

    ARRAY(record_span) ready;
    size_t next_ready;
    uint64_t record_count, line, line_offset;
    buffer record;

    nearest_element nearest;
} xml_file;

static uint64_t text_end(const xml_file *self) {
    return self->base + self->text.length;
}

static ht_string text_between(const xml_file *self, uint64_t start, uint64_t end) {
    return (ht_string){string_in(&self->text).data + (start - self->base), (size_t)(end - start)};
}

/* Each call has to ask for a later offset than the last. */
static uint64_t line_at(xml_file *self, uint64_t offset) {
    const ht_string text = text_between(self, self->line_offset, offset);
    const char *const end = text.data + text.length;
    for (const char *at = text.data; (at = memchr(at, '\n', (size_t)(end - at))); at++) {
        self->line++;
    }
    self->line_offset = offset;
    return self->line + 1;
}

static uint64_t position(const xml_file *self) {
    const int64_t offset = self->origin + XML_GetCurrentByteIndex(self->parser);
    return offset > (int64_t)self->parsed ? (uint64_t)offset : self->parsed;
}

static bool root_is_record(const xml_file *self) {
    return self->options->elements.count == 0;
}

/* ---- expat's events ---- */

static void stop(xml_file *self, xml_phase next) {
    self->parsed = position(self);
    self->phase = next;
    self->stopped = true;
    XML_StopParser(self->parser, XML_FALSE);
}

static void finish_record(xml_file *self, uint64_t end) {
    self->current.end = end;
    self->in_record = false;
    if (!self->current.too_large && !array_push(&self->ready, self->current)) {
        self->text.failed = true;
    }
}

static ht_string innermost_open(const xml_file *self) {
    const ht_string tags = string_in(&self->open_tags);
    const char *start = memrchr(tags.data, '<', tags.length);
    return start ? (ht_string){start + 1, (size_t)(tags.data + tags.length - start - 2)} : string_of("");
}

static void start_root(xml_file *self) {
    self->has_root = true;
    buffer_clear(&self->prolog);
    if (!self->has_doctype || root_is_record(self)) {
        return;
    }
    const ht_string prolog = text_between(self, self->document_start, position(self));
    buffer_append(&self->prolog, prolog.data, prolog.length);
    if (prolog.length > MAX_PROLOG_BYTES) {
        fail(&self->error, "its DOCTYPE is over %d bytes", MAX_PROLOG_BYTES);
        stop(self, FAILED);
    }
}

/* Whether the end of the record that starts here can be found by a search, so that expat need not read it twice. */
static bool is_plain_record(const xml_file *self, ht_string name) {
    const uint64_t content_start = position(self) + (uint64_t)XML_GetCurrentByteCount(self->parser);
    const ht_string content = text_between(self, content_start, text_end(self));
    const bool is_empty = content.data[-2] == '/';
    if (is_empty || self->prolog.length > CHEAP_RESTART_BYTES || self->open_tags.length > CHEAP_RESTART_BYTES) {
        return false;
    }
    return xml_scan_is_plain_element(content, name);
}

static void on_start(void *context, const char *name, const char **attributes) {
    (void)attributes;
    xml_file *self = context;
    if (self->priming || self->stopped) {
        return;
    }
    if (self->depth) {
        if (self->depth++ > self->options->limits.max_depth) {
            stop(self, SEEKING_END_TAG);
        }
        return;
    }
    if (!self->has_root) {
        start_root(self);
    }
    ht_string wrapper = {0};
    const name_list elements = self->options->elements;
    if (!self->in_record && xml_element_is_record(elements, innermost_open(self), string_of(name), &wrapper)) {
        self->current = (record_span){.start = position(self), .wrapper = wrapper};
        self->in_record = true;
    }
    if (self->in_record) {
        self->depth = 1;
        buffer_clear(&self->end_tag);
        buffer_print(&self->end_tag, "</");
        buffer_print(&self->end_tag, name);
        if (self->open_count && is_plain_record(self, string_of(name))) {
            stop(self, SEEKING_END_TAG);
        }
        return;
    }
    if (!self->record_count) {
        nearest_element_consider(&self->nearest, elements.items[0].data, name);
    }
    buffer_printf(&self->open_tags, "<%s>", name);
    if (++self->open_count > self->options->limits.max_depth || self->open_tags.length > MAX_PROLOG_BYTES) {
        fail(&self->error, "its XML is nested more than %d deep (input.max_depth) at byte %" PRIu64,
             self->options->limits.max_depth, position(self));
        stop(self, FAILED);
    }
}

static void on_end(void *context, const char *name) {
    xml_file *self = context;
    if (self->stopped || (self->depth && --self->depth)) {
        return;
    }
    const uint64_t end = position(self) + (uint64_t)XML_GetCurrentByteCount(self->parser);
    if (self->in_record) {
        finish_record(self, end);
    } else if (!self->open_tags.failed) {
        self->open_tags.length -= strlen(name) + 2;
        self->open_count--;
    }
    /* Files that were joined by cat hold several documents. */
    if (!self->open_count) {
        stop(self, BETWEEN_DOCUMENTS);
        self->parsed = end;
    }
}

static void ignore(void *context, const char *text, int length) {
    (void)context;
    (void)text;
    (void)length;
}

static void on_doctype(void *context, const char *name, const char *system, const char *public, int has_subset) {
    (void)name;
    (void)system;
    (void)public;
    xml_file *self = context;
    self->has_doctype = true;
    /* With a default handler, expat does not expand entities. Here only the tags in the file matter. */
    if (has_subset) {
        XML_SetDefaultHandler(self->parser, ignore);
    }
}

/* ---- The phases. Each returns whether it got anywhere. ---- */

/* Starts a parse at `parsed`, within the tags that are open. */
static void start_parse(xml_file *self) {
    xml_parser_reset(self->parser, self);
    XML_SetElementHandler(self->parser, on_start, on_end);
    XML_SetStartDoctypeDeclHandler(self->parser, on_doctype);
    self->phase = PARSING;
    self->stopped = false;
    self->depth = 0;
    self->fed = self->parsed;
    self->origin = (int64_t)self->parsed;
    if (!self->open_count) {
        return;
    }
    self->priming = true;
    XML_Parse(self->parser, string_in(&self->prolog).data, (int)self->prolog.length, XML_FALSE);
    XML_Parse(self->parser, self->open_tags.data, (int)self->open_tags.length, XML_FALSE);
    self->priming = false;
    self->origin -= (int64_t)(self->prolog.length + self->open_tags.length);
}

/* The declaration ends at the first ">". */
static bool has_declaration(ht_string text, bool ended) {
    return ended || text.length >= DECLARATION_BYTES || memchr(text.data, '>', text.length);
}

/* Once the text is UTF-8, its declaration would make the record reader convert it again. */
static void blank_declared_encoding(char *text, size_t length) {
    const xml_encoding stale = xml_declared_encoding((ht_string){text, length});
    memset(text + stale.start, ' ', stale.end - stale.start);
}

static bool declares_other_encoding(const xml_file *self, ht_string document) {
    const xml_encoding declared = xml_declared_encoding(document);
    return string_starts_with(document, string_of("<?xml ")) && strcasecmp(declared.name, self->encoding.name) != 0;
}

static bool start_document(xml_file *self, bool ended) {
    self->parsed += xml_start(text_between(self, self->parsed, text_end(self)));
    const ht_string rest = text_between(self, self->parsed, text_end(self));
    if (!rest.length || !has_declaration(rest, ended)) {
        return false;
    }
    if (self->recode.open && declares_other_encoding(self, rest)) {
        fail(&self->error, "this XML document is not in %s, as the first is; give each in a file of its own",
             self->encoding.name);
        self->phase = FAILED;
        return false;
    }
    if (self->recode.open) {
        blank_declared_encoding(self->text.data + (self->parsed - self->base), rest.length);
    }
    self->documents++;
    self->document_start = self->parsed;
    self->has_root = self->has_doctype = false;
    self->in_record = root_is_record(self);
    self->current = (record_span){.start = self->parsed};
    buffer_clear(&self->end_tag);
    start_parse(self);
    return true;
}

static void take_fault(xml_file *self, bool last) {
    const enum XML_Error code = XML_GetErrorCode(self->parser);
    if (last && code == XML_ERROR_NO_ELEMENTS && !self->has_root && self->documents > 1) {
        /* Only comments followed the root. */
        self->in_record = false;
        self->parsed = text_end(self);
        self->phase = BETWEEN_DOCUMENTS;
        return;
    }
    const uint64_t at = position(self);
    if (self->in_record) {
        /* For a tag that does not match, expat points at its name. */
        self->parsed = at >= self->current.start + 2 ? at - 2 : at;
        self->phase = SEEKING_END_TAG;
        return;
    }
    if (xml_is_cut_short(code)) {
        fail(&self->error, "its XML is cut short: it ends at byte %" PRIu64 ", before its last end tag",
             text_end(self));
    } else {
        fail(&self->error, "not valid XML: %s at byte %" PRIu64, XML_ErrorString(code), at);
    }
    self->parsed = at;
    self->phase = FAILED;
}

static bool parse_slice(xml_file *self, bool ended) {
    const size_t limit = self->options->limits.max_bytes;
    const uint64_t left = text_end(self) - self->fed;
    if (!left && !ended) {
        return false;
    }
    const ht_string slice = text_between(self, self->fed, self->fed + (left < SLICE_BYTES ? left : SLICE_BYTES));
    const bool last = left == 0;
    self->fed += slice.length;
    if (XML_Parse(self->parser, slice.data, (int)slice.length, last) != XML_STATUS_OK) {
        if (!self->stopped) {
            take_fault(self, last);
        }
        return true;
    }
    self->parsed = position(self);
    if (self->in_record && self->fed - self->current.start > limit) {
        self->phase = SEEKING_END_TAG;
    } else if (self->fed - (self->has_root ? self->parsed : self->document_start) > limit + MAX_PROLOG_BYTES) {
        fail(&self->error, "a tag, a comment or the prolog at byte %" PRIu64 " is over input.max_bytes", self->parsed);
        self->phase = FAILED;
    }
    return true;
}

static bool skip_record(xml_file *self, bool ended) {
    size_t passed;
    const ht_string rest = text_between(self, self->parsed, text_end(self));
    const bool found = xml_scan_end_tag(rest, string_in(&self->end_tag), &passed);
    self->parsed += passed;
    if (found) {
        finish_record(self, self->parsed);
        if (self->open_count) {
            start_parse(self);
        } else {
            self->phase = BETWEEN_DOCUMENTS;
        }
        return true;
    }
    if (ended) {
        self->parsed = text_end(self);
        finish_record(self, self->parsed);
        self->phase = BETWEEN_DOCUMENTS;
        return true;
    }
    if (self->current.too_large || self->parsed - self->current.start <= self->options->limits.max_bytes) {
        return false;
    }
    /* It is answered now, so that its text can be dropped while its end is looked for. */
    self->current.too_large = true;
    self->current.end = self->current.start;
    if (!array_push(&self->ready, self->current)) {
        self->text.failed = true;
    }
    return true;
}

/* ---- Text in, records out ---- */

static bool take_text(xml_file *self, file_content *file, failure *error) {
    const ht_string text = string_in(&file->text);
    if (!self->encoding_known) {
        if (!has_declaration(text, file->ended)) {
            return true;
        }
        if (file->had_bom && text.length) {
            blank_declared_encoding(file->text.data, text.length);
        }
        self->encoding = xml_declared_encoding(text);
        if (*self->encoding.name && !recoder_open(&self->recode, self->encoding.name, 1)) {
            return fail(error, "its XML is in %s, an encoding that iconv does not know", self->encoding.name);
        }
        self->encoding_known = true;
    }
    if (self->recode.open) {
        buffer_consume(&file->text, recoder_convert(&self->recode, text, file->ended, &self->text));
    } else {
        buffer_append(&self->text, text.data, text.length);
        file->text.length = 0;
    }
    return true;
}

static void drop_used_text(xml_file *self) {
    uint64_t needed = self->parsed;
    if (self->in_record && !self->current.too_large) {
        needed = self->current.start;
    } else if (self->phase == PARSING && !self->has_root) {
        needed = self->document_start;
    }
    line_at(self, needed);
    buffer_consume(&self->text, (size_t)(needed - self->base));
    self->base = needed;
}

static read_outcome hand_out(xml_file *self, file_record *record, failure *error) {
    const record_span *span = &self->ready.items[self->next_ready++];
    const ht_string text = text_between(self, span->start, span->end), wrapper = span->wrapper;
    buffer *out = &self->record;
    scratch_clear(out);
    if (self->prolog.length && xml_scan_needs_doctype(text)) {
        buffer_append(out, self->prolog.data, self->prolog.length);
    }
    if (wrapper.length) {
        buffer_printf(out, "<%.*s>", (int)wrapper.length, wrapper.data);
    }
    buffer_append(out, text.data, text.length);
    if (wrapper.length) {
        buffer_printf(out, "</%.*s>", (int)wrapper.length, wrapper.data);
    }
    if (out->failed) {
        return read_out_of_memory(error);
    }
    self->record_count++;
    *record = (file_record){.data = string_in(out).data,
                            .length = out->length,
                            .format = INPUT_XML,
                            .too_large = span->too_large || out->length > self->options->limits.max_bytes,
                            .line = line_at(self, span->start)};
    return READ_RECORD;
}

static bool advance(xml_file *self, bool ended) {
    switch (self->phase) {
    case BETWEEN_DOCUMENTS:
        return start_document(self, ended);
    case PARSING:
        return parse_slice(self, ended);
    case SEEKING_END_TAG:
        return skip_record(self, ended);
    default:
        return false;
    }
}

static read_outcome next_record(void *state, file_content *file, file_record *record, failure *error) {
    xml_file *self = state;
    self->options = file->options;
    if (!self->parser) {
        self->parser = XML_ParserCreate("UTF-8");
    }
    if (!self->parser) {
        return read_out_of_memory(error);
    }
    if (!take_text(self, file, error)) {
        return READ_FAILED;
    }
    for (bool advanced = true; advanced;) {
        if (self->text.failed || self->prolog.failed || self->open_tags.failed || self->end_tag.failed) {
            return read_out_of_memory(error);
        }
        if (self->next_ready < self->ready.count) {
            return hand_out(self, record, error);
        }
        self->ready.count = self->next_ready = 0;
        advanced = advance(self, file->ended);
    }
    if (self->phase == FAILED) {
        *error = self->error;
        fail_within(error, "line %" PRIu64, line_at(self, self->parsed));
        return READ_FAILED;
    }
    if (!file->ended) {
        drop_used_text(self);
        return READ_WAIT;
    }
    if (!self->record_count && *self->nearest.name) {
        log_warning(file->options->log, "input.record: %s has no element \"%s\"; the nearest that it has is \"%s\"",
                    file->name, file->options->elements.items[0].data, self->nearest.name);
    }
    return READ_END;
}

static void destroy(void *state) {
    xml_file *self = state;
    if (self->parser) {
        XML_ParserFree(self->parser);
    }
    recoder_close(&self->recode);
    buffer_free(&self->text);
    buffer_free(&self->prolog);
    buffer_free(&self->open_tags);
    buffer_free(&self->end_tag);
    buffer_free(&self->record);
    free(self->ready.items);
}

const file_parser xml_parser = {sizeof(xml_file), next_record, destroy};
