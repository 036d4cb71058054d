#include "worker/formats/avro/schema.h"

#include <stdio.h>
#include <stdlib.h>

#include "worker/base/json.h"
#include "worker/base/sanitize.h"

#define EMPTY_FINGERPRINT 0xc15d213aa4d7a795U

enum { UUID_BYTES = 16 };

struct avro_tree {
    buffer types;  /* schema_type *, each from malloc */
    json_t *names; /* A full name's index in `types`. */
    json_t *kept;  /* The JSON that the types' strings point into. */
    const schema_type *root;
    uint64_t fingerprint; /* The canonical form follows the text, so it is hashed while the text is parsed. */
};

static const char *const kind_names[] = {"null",   "boolean", "int",  "long",  "float", "double", "bytes",
                                         "string", "record",  "enum", "fixed", "array", "map"};

static void hash(avro_tree *tree, const char *text) {
    for (; *text; text++) {
        tree->fingerprint ^= (unsigned char)*text;
        for (int bit = 0; bit < 8; bit++) {
            tree->fingerprint = tree->fingerprint >> 1U ^ (tree->fingerprint & 1U ? EMPTY_FINGERPRINT : 0);
        }
    }
}

static void hash_quoted(avro_tree *tree, const char *before, const char *text) {
    hash(tree, before);
    hash(tree, "\"");
    hash(tree, text);
    hash(tree, "\"");
}

static schema_type *wrong(failure *error, const char *fault, const char *name) {
    fail_usage(error, "%s \"%s\"", fault, sanitized_excerpt(name, strlen(name)).text);
    return NULL;
}

static schema_type **all_types(const avro_tree *tree) {
    return (schema_type **)tree->types.data;
}

static size_t type_count(const avro_tree *tree) {
    return tree->types.length / sizeof(schema_type *);
}

static schema_type *add_type(avro_tree *tree, type_kind kind, size_t part_count, failure *error) {
    schema_type *type = calloc(1, sizeof *type + part_count * sizeof *type->parts);
    if (!type || !buffer_reserve(&tree->types, sizeof type)) {
        free(type);
        fail_memory(error);
        return NULL;
    }
    *type = (schema_type){.kind = kind, .scale = -1, .part_count = part_count};
    all_types(tree)[type_count(tree)] = type;
    tree->types.length += sizeof type;
    return type;
}

static const char *full_name(avro_tree *tree, ht_string space, const char *name) {
    json_t *full = space.length && !strchr(name, '.') ? json_sprintf("%.*s.%s", (int)space.length, space.data, name)
                                                      : json_string(name + (name[0] == '.'));
    return json_array_append_new(tree->kept, full) ? NULL : json_string_value(full);
}

static ht_string namespace_of(const char *name) {
    const char *dot = strrchr(name, '.');
    return (ht_string){name, dot ? (size_t)(dot - name) : 0};
}

static void parse_logical_type(schema_type *type, const json_t *definition) {
    const char *logical = json_string_member(definition, "logicalType");
    if (!logical) {
        return;
    }
    const json_int_t scale = json_integer_value(json_object_get(definition, "scale"));
    if (strcmp(logical, "decimal") == 0 && type->kind != TYPE_STRING && scale >= 0 && scale <= UINT8_MAX) {
        type->scale = (int)scale;
    } else if (strcmp(logical, "uuid") == 0) {
        type->is_uuid = type->size == UUID_BYTES;
    } else if (strcmp(logical, "date") == 0) {
        type->time_unit = TIME_DAYS;
    } else if (strstr(logical, "timestamp-millis")) {
        type->time_unit = TIME_MILLISECONDS;
    } else if (strstr(logical, "timestamp-micros")) {
        type->time_unit = TIME_MICROSECONDS;
    } else if (strstr(logical, "timestamp-nanos")) {
        type->time_unit = TIME_NANOSECONDS;
    }
}

static const schema_type *parse_type(avro_tree *tree, const json_t *schema, ht_string space, failure *error);

static const schema_type *parse_reference(avro_tree *tree, const char *name, ht_string space, failure *error) {
    const char *full = full_name(tree, space, name);
    if (!full) {
        fail_memory(error);
        return NULL;
    }
    const json_t *index = json_object_get(tree->names, full);
    if (!index) {
        index = json_object_get(tree->names, name);
    }
    if (!index) {
        return wrong(error, "nothing defines the type", full);
    }
    const schema_type *type = all_types(tree)[json_integer_value(index)];
    hash_quoted(tree, "", type->name);
    return type;
}

static const schema_type *parse_parts(avro_tree *tree, schema_type *type, const json_t *parts, failure *error) {
    const bool record = type->kind == TYPE_RECORD;
    if (!json_is_array(parts)) {
        return wrong(error, record ? "there are no fields in the record" : "there are no symbols in", type->name);
    }
    hash(tree, record ? ",\"fields\":[" : ",\"symbols\":[");
    for (size_t i = 0; i < type->part_count; i++) {
        const json_t *part = json_array_get(parts, i);
        const char *name = record ? json_string_member(part, "name") : json_string_value(part);
        if (!name) {
            return wrong(error, "a field or a symbol has no name in", type->name);
        }
        type->parts[i].name = string_of(name);
        hash(tree, i ? "," : "");
        hash_quoted(tree, record ? "{\"name\":" : "", name);
        if (record) {
            hash(tree, ",\"type\":");
            type->parts[i].type = parse_type(tree, json_object_get(part, "type"), namespace_of(type->name), error);
            if (!type->parts[i].type) {
                return NULL;
            }
            hash(tree, "}");
        }
    }
    hash(tree, "]}");
    return type;
}

static const schema_type *parse_fixed(avro_tree *tree, schema_type *type, const json_t *schema, failure *error) {
    const json_t *size = json_object_get(schema, "size");
    if (!json_is_integer(size) || json_integer_value(size) < 0) {
        return wrong(error, "there is no size for", type->name);
    }
    type->size = (size_t)json_integer_value(size);
    parse_logical_type(type, schema);
    char text[40];
    snprintf(text, sizeof text, ",\"size\":%zu}", type->size);
    hash(tree, text);
    return type;
}

static const schema_type *parse_named(avro_tree *tree, const json_t *schema, type_kind kind, ht_string space,
                                      failure *error) {
    const char *name = json_string_member(schema, "name"), *own_space = json_string_member(schema, "namespace");
    if (!name) {
        return wrong(error, "there is no name for a type of the kind", kind_names[kind]);
    }
    const json_t *parts = json_object_get(schema, kind == TYPE_RECORD ? "fields" : "symbols");
    schema_type *type = add_type(tree, kind, json_array_size(parts), error);
    if (!type) {
        return NULL;
    }
    type->name = full_name(tree, own_space ? string_of(own_space) : space, name);
    if (!type->name || json_object_set_new(tree->names, type->name, json_integer((json_int_t)type_count(tree) - 1))) {
        fail_memory(error);
        return NULL;
    }
    hash_quoted(tree, "{\"name\":", type->name);
    hash_quoted(tree, ",\"type\":", kind_names[kind]);
    if (kind == TYPE_FIXED) {
        return parse_fixed(tree, type, schema, error);
    }
    return parse_parts(tree, type, parts, error);
}

static const schema_type *parse_collection(avro_tree *tree, const json_t *schema, type_kind kind, ht_string space,
                                           failure *error) {
    const char *member = kind == TYPE_ARRAY ? "items" : "values";
    schema_type *type = add_type(tree, kind, 1, error);
    if (!type) {
        return NULL;
    }
    hash_quoted(tree, "{\"type\":", kind_names[kind]);
    hash_quoted(tree, ",", member);
    hash(tree, ":");
    type->parts[0].type = parse_type(tree, json_object_get(schema, member), space, error);
    hash(tree, "}");
    return type->parts[0].type ? type : NULL;
}

static const schema_type *parse_union(avro_tree *tree, const json_t *schema, ht_string space, failure *error) {
    schema_type *type = add_type(tree, TYPE_UNION, json_array_size(schema), error);
    hash(tree, "[");
    for (size_t i = 0; type && i < type->part_count; i++) {
        hash(tree, i ? "," : "");
        type->parts[i].type = parse_type(tree, json_array_get(schema, i), space, error);
        if (!type->parts[i].type) {
            return NULL;
        }
        if (type->parts[i].type->kind == TYPE_UNION) {
            fail_usage(error, "a union holds a union");
            return NULL;
        }
    }
    hash(tree, "]");
    return type;
}

static const schema_type *parse_type(avro_tree *tree, const json_t *schema, ht_string space, failure *error) {
    if (json_is_array(schema)) {
        return parse_union(tree, schema, space, error);
    }
    const json_t *said = json_is_object(schema) ? json_object_get(schema, "type") : schema;
    if (json_is_object(said) || json_is_array(said)) {
        return parse_type(tree, said, space, error);
    }
    const char *name = json_string_value(said);
    if (!name) {
        fail_usage(error, "a type is missing");
        return NULL;
    }
    const bool defined = json_is_object(schema);
    name = defined && !strcmp(name, "error") ? "record" : name;
    for (type_kind kind = TYPE_NULL; kind <= (defined ? TYPE_MAP : TYPE_STRING); kind++) {
        if (strcmp(name, kind_names[kind]) != 0) {
            continue;
        }
        if (kind >= TYPE_ARRAY) {
            return parse_collection(tree, schema, kind, space, error);
        }
        if (kind > TYPE_STRING) {
            return parse_named(tree, schema, kind, space, error);
        }
        schema_type *type = add_type(tree, kind, 0, error);
        if (type) {
            parse_logical_type(type, schema);
        }
        hash_quoted(tree, "", name);
        return type;
    }
    return parse_reference(tree, name, space, error);
}

avro_tree *avro_tree_new(void) {
    avro_tree *tree = calloc(1, sizeof *tree);
    if (!tree) {
        return NULL;
    }
    tree->names = json_object();
    tree->kept = json_array();
    if (!tree->names || !tree->kept) {
        avro_tree_free(tree);
        return NULL;
    }
    return tree;
}

void avro_tree_free(avro_tree *tree) {
    if (!tree) {
        return;
    }
    for (size_t i = 0; i < type_count(tree); i++) {
        free(all_types(tree)[i]);
    }
    buffer_free(&tree->types);
    json_decref(tree->names);
    json_decref(tree->kept);
    free(tree);
}

/* Java's parser takes comments, so schemas have them. Line ends stay, for the messages. */
static void blank_comments(char *at) {
    for (bool quoted = false; *at; at++) {
        if (quoted || at[0] != '/' || (at[1] != '/' && at[1] != '*')) {
            quoted ^= *at == '"';
            at += at[0] == '\\' && at[1];
            continue;
        }
        const char *last = at[1] == '/' ? strchrnul(at, '\n') - 1 : strstr(at + 2, "*/");
        if (!last) {
            return;
        }
        for (last += at[1] == '*'; at < last; at++) {
            *at = *at == '\n' ? '\n' : ' ';
        }
        *at = ' ';
    }
}

bool avro_tree_add(avro_tree *tree, ht_string text, failure *error) {
    char *plain = strndup(text.data, text.length);
    if (!plain) {
        return fail_memory(error);
    }
    blank_comments(plain);
    json_error_t fault;
    json_t *schema = json_loads(plain, JSON_DECODE_ANY | JSON_ALLOW_NUL, &fault);
    free(plain);
    if (!schema && json_error_code(&fault) != json_error_out_of_memory) {
        return fail_usage(error, "line %d is not JSON: %s", fault.line,
                          sanitized_excerpt(fault.text, strlen(fault.text)).text);
    }
    if (json_array_append_new(tree->kept, schema)) {
        return fail_memory(error);
    }
    tree->fingerprint = EMPTY_FINGERPRINT;
    tree->root = parse_type(tree, schema, string_of(""), error);
    return tree->root;
}

avro_tree *avro_tree_parse(ht_string text, failure *error) {
    avro_tree *tree = avro_tree_new();
    if (!tree) {
        fail_memory(error);
        return NULL;
    }
    if (!avro_tree_add(tree, text, error)) {
        avro_tree_free(tree);
        return NULL;
    }
    return tree;
}

const schema_type *avro_tree_root(const avro_tree *tree) {
    return tree->root;
}

uint64_t avro_tree_fingerprint(const avro_tree *tree) {
    return tree->fingerprint;
}
