/* An ontology in OBO's flat format: its terms that are not obsolete, with their exact and related synonyms. */
#include "engine/link/sources/source.h"

#include <stdlib.h>

/* Values, each with a NUL after it. */
typedef HT_ARRAY(char) values;

typedef struct {
    ht_source *source;
    bool is_term, obsolete;
    uint64_t first_line;
    values id, name, exact, related;
} stanza;

static void append(stanza *term, values *out, char character) {
    if (!ht_array_push(out, character)) {
        ht_source_fail_memory(term->source);
    }
}

/* Copies the line from `at` to an end that no backslash escapes, and returns where that is. A quoted value ends at its
 * quote, and any other at a comment or a modifier. */
static size_t read_value(stanza *term, size_t at, bool quoted, values *out) {
    ht_string line = term->source->line;
    /* A modifier, {name=value}, ends its line. */
    const char *last_equals = line.data[line.length - 1] == '}' ? memrchr(line.data, '=', line.length) : NULL;
    for (; at < line.length; at++) {
        char character = line.data[at];
        bool opens_modifier = character == '{' && last_equals && line.data + at < last_equals;
        bool ends_unquoted = line.data[at - 1] == ' ' && (character == '!' || opens_modifier);
        if (quoted ? character == '"' : ends_unquoted) {
            break;
        }
        if (character == '\\' && at + 1 < line.length) {
            character = line.data[++at];
            if (character == 'n' || character == 't' || character == 'W') {
                character = ' ';
            }
        }
        append(term, out, character);
    }
    append(term, out, '\0');
    return at;
}

static void read_synonym(stanza *term) {
    ht_string line = term->source->line;
    const char *quote = memchr(line.data, '"', line.length);
    size_t start = quote ? (size_t)(quote + 1 - line.data) : line.length;
    /* The scope follows the text, and says where the text goes. */
    values skipped = {0};
    size_t end = read_value(term, start, true, &skipped);
    free(skipped.items);
    if (end == line.length) {
        ht_source_fail(term->source, "a synonym must stand in quotes");
        return;
    }
    ht_string scope = {line.data + end, line.length - end};
    if (!ht_starts_with(scope, "\" BROAD") && !ht_starts_with(scope, "\" NARROW")) {
        values *out = ht_starts_with(scope, "\" EXACT") ? &term->exact : &term->related;
        read_value(term, start, true, out);
    }
}

static void end_stanza(stanza *term) {
    ht_builder *builder = term->source->builder;
    if (term->is_term && term->id.count < 3) {
        term->source->line_number = term->first_line;
        ht_source_fail(term->source, "the term has no id");
    }
    /* A term without a name only stands for one of another ontology. */
    if (term->is_term && !term->obsolete && term->name.count > 0 && !term->source->failed) {
        ht_builder_entry(builder, "", ht_string_of(term->id.items), ht_string_of(term->name.items), ht_string_of(""));
        ht_builder_names(builder, (ht_string){term->exact.items, term->exact.count}, '\0', HT_RANK_SYNONYM);
        ht_builder_names(builder, (ht_string){term->related.items, term->related.count}, '\0', HT_RANK_WEAK);
    }
    term->obsolete = false;
    term->id.count = 0;
    term->name.count = 0;
    term->exact.count = 0;
    term->related.count = 0;
}

static void read_line(stanza *term) {
    ht_string line = term->source->line;
    if (line.data[0] == '[') {
        end_stanza(term);
        term->is_term = ht_starts_with(line, "[Term]");
        term->first_line = term->source->line_number;
    } else if (ht_starts_with(line, "id:")) {
        read_value(term, strlen("id:"), false, &term->id);
    } else if (ht_starts_with(line, "name:")) {
        read_value(term, strlen("name:"), false, &term->name);
    } else if (ht_starts_with(line, "synonym:")) {
        read_synonym(term);
    } else if (ht_starts_with(line, "is_obsolete: true")) {
        term->obsolete = true;
    } else if (line.data[0] != '!' && !memchr(line.data, ':', line.length)) {
        ht_source_fail(term->source, "a line of OBO must be a tag, a colon and a value");
    }
}

void ht_read_obo(ht_source *source) {
    stanza term = {.source = source};
    do {
        read_line(&term);
    } while (ht_source_next_filled_line(source));
    end_stanza(&term);
    free(term.id.items);
    free(term.name.items);
    free(term.exact.items);
    free(term.related.items);
}
