/* Random Avro of a schema with every type, often damaged, and damaged schemas: the reader stays in bounds. */
#include "worker/formats/avro/reader.h"

#include "tests/fuzz/fuzz.h"
#include "tests/unit/records/avro_bytes.h"
#include "tests/unit/records/mutate.h"

static const char schema[] = "{'type':'record', /* a */ 'name':'a.Node','fields':[ // b\n"
                             "{'name':'id','type':['long','null',{'type':'fixed','name':'Id','size':3}]},"
                             "{'name':'tokens','type':['null',{'type':'array','items':'string'}]},"
                             "{'name':'text','type':['bytes','string','null']},"
                             "{'name':'kind','type':{'type':'enum','name':'Kind','symbols':['A','B']}},"
                             "{'name':'price','type':{'type':'bytes','logicalType':'decimal','scale':3}},"
                             "{'name':'nulls','type':{'type':'array','items':'null'}},"
                             "{'name':'more','type':{'type':'map','values':['int','float','double','boolean','Id']}},"
                             "{'name':'next','type':['null','Node',{'type':'array','items':'a.Node'}]}]}";

static void add_bytes(buffer *out, uint64_t *seed, size_t length, bool text) {
    for (size_t i = 0; i < length; i++) {
        buffer_put(out, (char)(random_next(seed) & (text ? 0x7FU : 0xFFU)));
    }
}

static void add_string(buffer *out, uint64_t *seed) {
    const int length = random_between(seed, 0, 18);
    put_long(out, length);
    add_bytes(out, seed, (size_t)length, random_between(seed, 0, 7));
}

static void add_value(buffer *out, const schema_type *type, uint64_t *seed, int depth);

static void add_blocks(buffer *out, const schema_type *type, uint64_t *seed, int depth) {
    for (int count; depth < 5 && (count = random_between(seed, -1, 2));) {
        buffer block = {0};
        for (int i = 0; i < count || i < -count; i++) {
            if (type->kind == TYPE_MAP) {
                add_string(&block, seed);
            }
            add_value(&block, type->parts[0].type, seed, depth + 1);
        }
        put_long(out, count);
        if (count < 0) {
            put_long(out, (int64_t)block.length);
        }
        buffer_append(out, block.data, block.length);
        buffer_free(&block);
    }
    put_end(out);
}

static void add_value(buffer *out, const schema_type *type, uint64_t *seed, int depth) {
    const size_t choice = depth < 5 && type->part_count ? random_next(seed) % type->part_count : 0;
    switch (type->kind) {
    case TYPE_NULL:
        break;
    case TYPE_BOOLEAN:
        buffer_put(out, (char)random_between(seed, 0, 1));
        break;
    case TYPE_INT:
    case TYPE_LONG:
        put_long(out, type->kind == TYPE_INT ? (int32_t)random_next(seed) : (int64_t)random_next(seed));
        break;
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
    case TYPE_FIXED:
        add_bytes(out, seed, type->kind == TYPE_FLOAT ? 4 : type->kind == TYPE_DOUBLE ? 8 : type->size, false);
        break;
    case TYPE_BYTES:
    case TYPE_STRING:
        add_string(out, seed);
        break;
    case TYPE_RECORD:
        for (size_t i = 0; i < type->part_count; i++) {
            add_value(out, type->parts[i].type, seed, depth + 1);
        }
        break;
    case TYPE_ENUM:
    case TYPE_UNION:
        put_long(out, (int64_t)choice);
        if (type->kind == TYPE_UNION) {
            add_value(out, type->parts[choice].type, seed, depth);
        }
        break;
    default:
        add_blocks(out, type, seed, depth);
    }
}

static void read_with_damaged_schema(ht_string message, uint64_t *seed) {
    buffer text = {0};
    append_json(&text, schema);
    mutate(&text, seed);
    failure error = {0};
    avro_tree *tree = avro_tree_parse((ht_string){buffer_text(&text), text.length}, &error);
    assert_true(tree || error.status == STATUS_USAGE);
    if (tree) {
        value_tree record = {0};
        rejection why;
        avro_read_tree(&record, tree, message, CONFLUENT_FRAME_BYTES, (record_limits){4096, 64}, &why);
        assert_true(value_tree_count(&record) <= 65536 + 4096);
        value_tree_free(&record);
    }
    avro_tree_free(tree);
    buffer_free(&text);
}

static harness *test;

static void one_round(uint64_t *seed) {
    buffer bytes = {0};
    buffer_append(&bytes, FRAME, CONFLUENT_FRAME_BYTES);
    add_value(&bytes, avro_tree_root(test->schema), seed, 0);
    const record_status whole = assert_sound_outcome(test, (ht_string){bytes.data, bytes.length});
    assert_true(whole != RECORD_REJECTED || test->input.why.code == REJECT_INVALID_UTF8);
    if (random_between(seed, 0, 3) == 0) {
        read_with_damaged_schema((ht_string){bytes.data, bytes.length}, seed);
    }
    mutate(&bytes, seed);
    assert_sound_outcome(test, (ht_string){bytes.data, bytes.length});
    buffer_free(&bytes);
}

int main(void) {
    test = harness_new(schema, SETTINGS("input.tokens=tokens", "input.text=text,next.text", "input.where=next.kind!=B",
                                        "output.copy=price,more", "output.merge=true"));
    const int failures = fuzz_main(one_round, 3000);
    harness_free(test);
    return failures;
}
