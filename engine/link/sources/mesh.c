/* MeSH's XML: descriptors (descYYYY.xml) and supplementary concepts (suppYYYY.xml). */
#include "engine/link/sources/source.h"
#include "engine/link/types.h"

#include <expat.h>
#include <stdlib.h>

/* A descriptor wins over a supplementary concept of the same name. */
#define DESCRIPTOR_WEIGHT 0.5F

/* How deep the elements lie. The same names come up at other depths, where they refer to other records. */
enum { SET_DEPTH = 1, RECORD_DEPTH = 2, ID_DEPTH = 3, NAME_DEPTH = 4, TREE_DEPTH = 4, TERM_DEPTH = 6 };

typedef HT_ARRAY(char) text;

typedef struct {
    ht_source *source;
    int depth;
    bool in_name, in_term;
    text *target; /* Where the characters of the open element go, if they are wanted. */

    /* Of the record that is open. Each string ends with a NUL. */
    bool descriptor, disease, chemical;
    text id, name, terms, trees;
} mesh;

static bool is_element(const char *name, const char *wanted) {
    return strcmp(name, wanted) == 0;
}

static const char *attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2) {
        if (strcmp(attributes[0], name) == 0) {
            return attributes[1];
        }
    }
    return "";
}

static void start_record(mesh *reader, const char *element, const char **attributes) {
    /* The classes of supplementary concepts: 1 chemicals, 2 drug protocols, 3 rare diseases. */
    char class = attribute(attributes, "SCRClass")[0];
    reader->descriptor = is_element(element, "DescriptorRecord");
    reader->chemical = !reader->descriptor && (class == '\0' || class == '1' || class == '2');
    reader->disease = class == '3';
    reader->id.count = 0;
    reader->name.count = 0;
    reader->terms.count = 0;
    reader->trees.count = 0;
}

static void XMLCALL start_element(void *context, const char *name, const char **attributes) {
    mesh *reader = context;
    int depth = ++reader->depth;
    if (depth == SET_DEPTH && !is_element(name, "DescriptorRecordSet") && !is_element(name, "SupplementalRecordSet")) {
        ht_source_fail(reader->source, "of XML, only MeSH's descriptors and supplementary concepts are read, not <%s>",
                       name);
    } else if (depth == RECORD_DEPTH) {
        start_record(reader, name, attributes);
    } else if (depth == ID_DEPTH) {
        reader->in_name = is_element(name, "DescriptorName") || is_element(name, "SupplementalRecordName");
        if (is_element(name, "DescriptorUI") || is_element(name, "SupplementalRecordUI")) {
            reader->target = &reader->id;
        }
    } else if (depth == NAME_DEPTH && reader->in_name) {
        reader->target = &reader->name;
    } else if (depth == TREE_DEPTH && is_element(name, "TreeNumber")) {
        reader->target = &reader->trees;
    } else if (depth == TERM_DEPTH) {
        reader->in_term = is_element(name, "Term");
    } else if (depth == TERM_DEPTH + 1 && reader->in_term && is_element(name, "String")) {
        reader->target = &reader->terms;
    }
}

static void XMLCALL take_characters(void *context, const char *characters, int length) {
    mesh *reader = context;
    if (!reader->target) {
        return;
    }
    if (!ht_array_reserve(reader->target, (size_t)length)) {
        ht_source_fail_memory(reader->source);
        return;
    }
    memcpy(reader->target->items + reader->target->count, characters, (size_t)length);
    reader->target->count += (size_t)length;
}

static void add_entry(const mesh *reader, const char *type) {
    ht_builder *builder = reader->source->builder;
    ht_builder_entry(builder, "MESH:", ht_string_of(reader->id.items), ht_string_of(reader->name.items),
                     ht_string_of(type));
    ht_builder_names(builder, (ht_string){reader->terms.items, reader->terms.count}, '\0', HT_RANK_SYNONYM);
    ht_builder_weight(builder, reader->descriptor ? DESCRIPTOR_WEIGHT : 0);
}

static void end_record(mesh *reader) {
    if (reader->id.count < 2 || reader->name.count < 2) {
        ht_source_fail(reader->source, "the record that ends here has no %s", reader->id.count < 2 ? "id" : "name");
        return;
    }
    for (size_t at = 0; at < reader->trees.count; at += strlen(reader->trees.items + at) + 1) {
        const char *tree = reader->trees.items + at;
        reader->disease |= tree[0] == 'C' || strncmp(tree, "F03", 3) == 0;
        reader->chemical |= tree[0] == 'D';
    }
    if (reader->disease) {
        add_entry(reader, "disease");
    }
    if (reader->chemical) {
        add_entry(reader, "chemical");
    }
    if (!reader->disease && !reader->chemical) {
        add_entry(reader, HT_TYPE_OTHER);
    }
}

static void XMLCALL end_element(void *context, const char *name) {
    (void)name;
    mesh *reader = context;
    take_characters(reader, "", 1);
    reader->target = NULL;
    if (reader->depth-- == RECORD_DEPTH && !reader->source->failed) {
        end_record(reader);
    }
}

static void parse(ht_source *source, XML_Parser parser, ht_string line, bool last) {
    if (XML_Parse(parser, line.data, (int)line.length, last) != XML_STATUS_OK) {
        ht_source_fail(source, "the XML is damaged or cut short: %s", XML_ErrorString(XML_GetErrorCode(parser)));
    }
}

void ht_read_mesh(ht_source *source) {
    XML_Parser parser = XML_ParserCreate("UTF-8");
    if (!parser) {
        ht_source_fail_memory(source);
        return;
    }
    mesh reader = {.source = source};
    XML_SetUserData(parser, &reader);
    XML_SetElementHandler(parser, start_element, end_element);
    XML_SetCharacterDataHandler(parser, take_characters);
    do {
        parse(source, parser, source->line, false);
        parse(source, parser, ht_string_of("\n"), false);
    } while (ht_source_next_line(source));
    parse(source, parser, ht_string_of(""), true);
    XML_ParserFree(parser);
    free(reader.id.items);
    free(reader.name.items);
    free(reader.terms.items);
    free(reader.trees.items);
}
