#include "worker/formats/xml/reader.h"

#include <stdlib.h>

#include "worker/base/array.h"
#include "worker/base/unicode.h"
#include "worker/formats/xml/parser.h"
#include "worker/formats/xml/prolog.h"

/* Entities and attribute defaults can make a small document large. The tree may hold this much for each byte. */
enum { EXPANSION_PER_BYTE = 4, FREE_EXPANSION = 64 * 1024 };

/* What a node costs against that allowance: the bytes of the shortest element. */
enum { NODE_COST = sizeof "<a/>" - 1 };

typedef struct {
    size_t node;
    bool from_entity; /* Its tags are not in the message. */
    bool has_elements, has_text;
} open_element;

/*
 * While expat runs, `names` and the tree's strings may move. So nodes hold offsets: `name_length` bytes follow each
 * other in `names`, an attribute's value comes after its name there, and a text node's `integer` is its offset in the
 * tree's strings. resolve_pointers turns these into pointers at the end.
 */
struct xml_reader {
    XML_Parser parser;
    ARRAY(open_element) open;
    buffer names, recoded;

    /* Of the record in hand. */
    value_tree *tree;
    ht_string document;
    size_t start; /* Of the document in the message. */
    size_t allowance;
    int max_depth;
    bool stopped;
    rejection *why;
};

xml_reader *xml_reader_new(void) {
    xml_reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        return NULL;
    }
    reader->parser = XML_ParserCreate("UTF-8");
    if (!reader->parser) {
        free(reader);
        return NULL;
    }
    return reader;
}

void xml_reader_free(xml_reader *reader) {
    if (!reader) {
        return;
    }
    XML_ParserFree(reader->parser);
    free(reader->open.items);
    buffer_free(&reader->names);
    buffer_free(&reader->recoded);
    free(reader);
}

static size_t position(const xml_reader *reader) {
    const XML_Index index = XML_GetCurrentByteIndex(reader->parser);
    return index > 0 ? (size_t)index : 0;
}

static void stop(xml_reader *reader) {
    reader->stopped = true;
    XML_StopParser(reader->parser, XML_FALSE);
}

static bool spend(xml_reader *reader, size_t bytes) {
    if (reader->stopped) {
        return false;
    }
    if (bytes > reader->allowance) {
        reject(reader->why, REJECT_TOO_LARGE, "the XML's entities expand to over %d times its size at byte %zu",
               EXPANSION_PER_BYTE, reader->start + position(reader));
        stop(reader);
        return false;
    }
    reader->allowance -= bytes;
    return true;
}

static void add_attribute(xml_reader *reader, const char *name, const char *value) {
    const size_t name_length = strlen(name), length = strlen(value);
    if (!spend(reader, NODE_COST + name_length + length)) {
        return;
    }
    buffer_put(&reader->names, '@');
    buffer_append(&reader->names, name, name_length);
    buffer_append(&reader->names, value, length);
    value_tree_add(reader->tree, (ht_string){.length = name_length + 1},
                   (value_node){.kind = VALUE_STRING, .length = (uint32_t)length});
}

static void on_start(void *context, const char *name, const char **attributes) {
    xml_reader *reader = context;
    value_tree *tree = reader->tree;
    const size_t at = position(reader), name_length = strlen(name);
    if (!spend(reader, NODE_COST + name_length)) {
        return;
    }
    if (reader->open.count == (size_t)reader->max_depth) {
        reject(reader->why, REJECT_TOO_DEEP, "the XML is nested more than %d deep (input.max_depth) at byte %zu",
               reader->max_depth, reader->start + at);
        stop(reader);
        return;
    }
    if (!array_reserve(&reader->open, 1) || !buffer_reserve(&tree->values, 2 * sizeof(value_node))) {
        tree->values.failed = true;
        stop(reader);
        return;
    }
    if (reader->open.count) {
        reader->open.items[reader->open.count - 1].has_elements = true;
    }
    reader->open.items[reader->open.count++] =
        (open_element){.node = value_tree_count(tree), .from_entity = reader->document.data[at] != '<'};

    const char *content = reader->document.data + at + XML_GetCurrentByteCount(reader->parser);
    buffer_append(&reader->names, name, name_length);
    value_tree_add(tree, (ht_string){.length = name_length}, (value_node){.kind = VALUE_ELEMENT, .data = content});
    value_tree_add(tree, (ht_string){0}, (value_node){.kind = VALUE_STRING, .integer = (int64_t)tree->strings.length});
    for (; *attributes; attributes += 2) {
        add_attribute(reader, attributes[0], attributes[1]);
    }
}

/* `end` is where its end tag starts. */
static void close_element(xml_reader *reader, const char *end) {
    const open_element *open = &reader->open.items[--reader->open.count];
    value_node *element = value_tree_node(reader->tree, open->node), *text = element + 1;
    text->length = (uint32_t)(reader->tree->strings.length - (size_t)text->integer);
    element->has_text = open->has_text || !open->has_elements;
    if (open->from_entity) {
        element->data = NULL;
    } else if (end > element->data) {
        element->length = (uint32_t)(end - element->data);
    }
    value_tree_close(reader->tree, open->node);
}

static void on_end(void *context, const char *name) {
    (void)name;
    xml_reader *reader = context;
    if (!reader->stopped) {
        close_element(reader, reader->document.data + position(reader));
    }
}

static void on_text(void *context, const char *text, int length) {
    xml_reader *reader = context;
    if (!reader->open.count || !spend(reader, (size_t)length)) {
        return;
    }
    open_element *open = &reader->open.items[reader->open.count - 1];
    if (!open->has_text) {
        open->has_text = string_trimmed((ht_string){text, (size_t)length}).length > 0;
    }
    buffer_append(&reader->tree->strings, text, (size_t)length);
}

/* An entity of a DTD that was not fetched stays as it was written. */
static void on_unknown_entity(void *context, const char *name, int is_parameter) {
    if (!is_parameter) {
        on_text(context, "&", 1);
        on_text(context, name, (int)strlen(name));
        on_text(context, ";", 1);
    }
}

static void resolve_pointers(xml_reader *reader) {
    value_tree *tree = reader->tree;
    const char *names = reader->names.data, *strings = string_in(&tree->strings).data;
    for (size_t i = 0; i < value_tree_count(tree); i++) {
        value_node *node = value_tree_node(tree, i);
        node->name = names;
        names += node->name_length;
        if (node->kind != VALUE_ELEMENT) {
            node->data = names;
            names += node->length;
            continue;
        }
        value_node *text = value_tree_node(tree, ++i);
        text->data = strings + text->integer;
        if (!node->data) {
            node->data = text->data;
            node->length = text->length;
        }
    }
}

static void explain_fault(xml_reader *reader) {
    const enum XML_Error code = XML_GetErrorCode(reader->parser);
    const size_t at = position(reader);
    const size_t valid = utf8_valid_length(reader->document);
    if (code == XML_ERROR_NO_MEMORY) {
        reader->tree->values.failed = true;
    } else if (xml_is_cut_short(code)) {
        reject(reader->why, REJECT_CUT_SHORT, "the XML is cut short: it ends at byte %zu, before its last end tag",
               reader->start + reader->document.length);
    } else if (code == XML_ERROR_AMPLIFICATION_LIMIT_BREACH) {
        reject(reader->why, REJECT_TOO_LARGE, "the XML's entities expand too far at byte %zu", reader->start + at);
    } else if (valid == at && valid < reader->document.length) {
        reject(reader->why, REJECT_INVALID_UTF8,
               "invalid UTF-8 at byte %zu; XML in another encoding has to name it in its declaration",
               reader->start + at);
    } else {
        reject(reader->why, REJECT_INVALID_XML, "not valid XML: %s at byte %zu", XML_ErrorString(code),
               reader->start + at);
    }
}

static bool convert_to_utf8(xml_reader *reader, ht_string *message) {
    const xml_encoding declared = xml_declared_encoding(*message);
    if (!*declared.name) {
        return true;
    }
    recoder recode;
    if (!recoder_open(&recode, declared.name, 1)) {
        return reject(reader->why, REJECT_UNSUPPORTED_FORMAT, "the XML is in %s, an encoding that iconv does not know",
                      declared.name);
    }
    recoder_convert(&recode, *message, true, &reader->recoded);
    recoder_close(&recode);
    *message = string_in(&reader->recoded);
    reader->tree->values.failed = reader->recoded.failed || message->length > INT32_MAX;
    return !reader->tree->values.failed;
}

bool xml_read(xml_reader *reader, value_tree *tree, ht_string message, record_limits limits, rejection *why) {
    value_tree_clear(tree);
    scratch_clear(&reader->names);
    scratch_clear(&reader->recoded);
    reader->tree = tree;
    reader->why = why;
    if (!convert_to_utf8(reader, &message)) {
        return false;
    }
    reader->start = xml_start(message);
    reader->document = (ht_string){message.data + reader->start, message.length - reader->start};
    reader->allowance = FREE_EXPANSION + EXPANSION_PER_BYTE * message.length;
    if (reader->allowance > UINT32_MAX) {
        reader->allowance = UINT32_MAX;
    }
    reader->max_depth = limits.max_depth;
    reader->stopped = false;

    xml_parser_reset(reader->parser, reader);
    XML_SetElementHandler(reader->parser, on_start, on_end);
    XML_SetCharacterDataHandler(reader->parser, on_text);
    XML_SetSkippedEntityHandler(reader->parser, on_unknown_entity);
    const bool parsed =
        XML_Parse(reader->parser, reader->document.data, (int)reader->document.length, XML_TRUE) == XML_STATUS_OK;
    if (!parsed && !reader->stopped) {
        explain_fault(reader);
    }
    while (reader->open.count) {
        close_element(reader, reader->document.data);
    }
    tree->values.failed |= reader->names.failed;
    if (value_tree_failed(tree)) {
        return false;
    }
    resolve_pointers(reader);
    return parsed;
}
