/* Random XML, CSV and Avro files, often damaged, and fed in pieces of any size. A whole file gives the records that
 * were put in. A damaged one gives the same records however it is cut, and the record reader stays in bounds on them.
 */
#include <snappy-c.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

#include "worker/files/parser.h"
#include "worker/formats/avro/schema.h"

#include "tests/fuzz/fuzz.h"
#include "tests/unit/records/avro_bytes.h"
#include "tests/unit/records/mutate.h"

#define PICK(seed, ...) pick(seed, SETTINGS(__VA_ARGS__))
#define SYNC "0123456789abcdef"

static harness *test;
static logger *quiet;

static const char *pick(uint64_t *seed, const char *const *choices) {
    size_t count = 0;
    while (choices[count]) {
        count++;
    }
    return choices[random_next(seed) % count];
}

/* Each maker writes a file, and the records that it holds with a "|" after each. */

static void make_xml(buffer *file, buffer *records, uint64_t *seed) {
    buffer_print(file, PICK(seed, "", "<?xml version='1.0'?>\n", "<!DOCTYPE set SYSTEM 'set.dtd'>", "<!-- <item> -->",
                            "<?xml version='1.0' encoding='ISO-8859-1'?>", "<!DOCTYPE set [<!ENTITY e '<item/>'>]>"));
    buffer_print(file, "<set><list k='>'>");
    for (int count = random_between(seed, 0, 4); count; count--) {
        buffer_print(file, PICK(seed, "", "\n  ", "<other>x</other>", "<![CDATA[<item>]]>"));
        const size_t start = file->length;
        buffer_printf(file, "<item n='%d'><text>", count);
        for (int pieces = random_between(seed, 0, 4); pieces; pieces--) {
            buffer_print(file,
                         PICK(seed, "IL-2 ", "&amp;", "&#233;", "<i>a</i>", "<![CDATA[</item>]]>", "<item/>", "\n"));
        }
        buffer_print(file, PICK(seed, "</text></item>", "</text><a><b>1</b><b k='2'/></a></item >"));
        buffer_append(records, file->data + start, file->length - start);
        buffer_put(records, '|');
    }
    buffer_print(file, PICK(seed, "</list></set>", "</list>\n</set>\n<!-- end -->\n"));
}

static void make_csv(buffer *file, buffer *records, uint64_t *seed) {
    const char *delimiter = PICK(seed, ",", ";", "\t");
    buffer_printf(file, "%sid%stext\n", PICK(seed, "", "A title\n\n", "sep=;\n"), delimiter);
    for (int count = random_between(seed, 0, 4); count; count--) {
        static const char *const cells[][2] = {{"a b", "\"a b\""},
                                               {"", "null"},
                                               {"\"a,;\t\n\nb\"", "\"a,;\\t\\n\\nb\""},
                                               {"\"\"\"é\"\"\"", "\"\\\"é\\\"\""},
                                               {"5\" disk", "\"5\\\" disk\""}};
        const int cell = random_between(seed, 0, 4);
        buffer_printf(file, "%d%s%s%s", count, delimiter, cells[cell][0],
                      count > 1 ? PICK(seed, "\n", "\n\n") : PICK(seed, "\n", ""));
        buffer_printf(records, "{\"id\":\"%d\",\"text\":%s}|", count, cells[cell][1]);
    }
}

static void put_block(buffer *file, const char *codec, ht_string plain) {
    char room[512];
    size_t length = sizeof room;
    ht_string packed = plain;
    if (strcmp(codec, "deflate") == 0) {
        uLongf size = sizeof room;
        assert_int_equal(compress((Bytef *)room, &size, (const Bytef *)plain.data, plain.length), Z_OK);
        packed = (ht_string){room + 2, size - 6}; /* Without zlib's header and checksum. */
    } else if (strcmp(codec, "snappy") == 0) {
        assert_int_equal(snappy_compress(plain.data, plain.length, room, &length), SNAPPY_OK);
        const uLong crc = crc32_z(0, (const Bytef *)plain.data, plain.length);
        for (unsigned shift = 32; shift; shift -= 8) {
            room[length++] = (char)(crc >> (shift - 8));
        }
        packed = (ht_string){room, length};
    } else if (strcmp(codec, "zstandard") == 0) {
        packed = (ht_string){room, ZSTD_compress(room, sizeof room, plain.data, plain.length, 1)};
    }
    put_string(file, packed);
    buffer_print(file, SYNC);
}

static void make_avro(buffer *file, buffer *records, uint64_t *seed) {
    const char *codec = PICK(seed, "null", "deflate", "snappy", "zstandard");
    buffer_print(file, "Obj\1");
    put_long(file, 2);
    put_string(file, string_of("avro.codec"));
    put_string(file, string_of(codec));
    put_string(file, string_of("avro.schema"));
    put_string(file, string_of("\"string\""));
    put_end(file);
    buffer_print(file, SYNC);
    for (int blocks = random_between(seed, 0, 4); blocks; blocks--) {
        buffer block = {0};
        const int count = random_between(seed, 0, 3);
        for (int i = 0; i < count; i++) {
            const ht_string text =
                string_of(PICK(seed, "", "IL-2", "a\r\nb", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"));
            put_string(&block, text);
            put_string(records, text);
            buffer_put(records, '|');
        }
        put_long(file, count);
        put_block(file, codec, string_in(&block));
        buffer_free(&block);
    }
}

static void take_record(const file_record *record, buffer *records) {
    assert_true(record->line >= 1);
    if (record->fault || record->too_large) {
        buffer_print(records, "refused|");
        return;
    }
    buffer_append(records, record->data, record->length);
    buffer_put(records, '|');
    if (!record->schema) {
        assert_sound_outcome(test, (ht_string){record->data, record->length});
    }
}

/* The caller frees the records. Without a seed the file comes in one piece. */
static buffer parse(const file_parser *parser, ht_string file, size_t max_bytes, uint64_t *seed) {
    /* With an odd limit, the root of an XML file is its record. */
    const file_options options = {.limits = {max_bytes, 8},
                                  .elements = {&BYTES("item"), max_bytes % 2 == 0},
                                  .columns = {&BYTES("text"), 1},
                                  .fields = {&BYTES("text"), 1},
                                  .log = quiet};
    schema_list schemas = {0};
    buffer records = {0}, last_schema = {0};
    file_content content = {.options = &options, .name = "file", .schemas = &schemas, .last_schema = &last_schema};
    void *state = calloc(1, parser->state_size);
    failure error = {0};
    read_outcome outcome = READ_WAIT;
    for (size_t fed = 0, count = 0; outcome == READ_WAIT || outcome == READ_RECORD;) {
        if (outcome == READ_WAIT) {
            assert_false(content.ended);
            size_t piece = seed ? (size_t)random_between(seed, 0, 24) : file.length;
            piece = piece < file.length - fed ? piece : file.length - fed;
            buffer_append(&content.text, file.data + fed, piece);
            fed += piece;
            content.ended = fed == file.length;
        }
        file_record record;
        outcome = parser->next(state, &content, &record, &error);
        if (outcome == READ_RECORD) {
            assert_true(++count <= 4 * file.length);
            take_record(&record, &records);
        }
    }
    assert_true(outcome == READ_END || *error.message);
    buffer_print(&records, outcome == READ_END ? "" : "failed");
    parser->destroy(state);
    free(state);
    for (size_t i = 0; i < schemas.count; i++) {
        avro_tree_free(schemas.items[i]);
    }
    free(schemas.items);
    buffer_free(&last_schema);
    buffer_free(&content.text);
    return records;
}

/* Frees `got`. */
static void assert_records(buffer got, buffer *wanted, buffer *file) {
    if (!strings_equal(string_in(&got), string_in(wanted))) {
        fail_msg("the file\n%s\ngave\n%s\nand not\n%s", buffer_text(file), buffer_text(&got), buffer_text(wanted));
    }
    buffer_free(&got);
}

static void one_round(uint64_t *seed) {
    static const struct {
        void (*make)(buffer *file, buffer *records, uint64_t *seed);
        const file_parser *parser;
    } formats[] = {{make_xml, &xml_parser}, {make_csv, &csv_parser}, {make_avro, &avro_parser}};
    enum { ROOMY = 1 << 20 };
    const int format = random_between(seed, 0, 2);
    const file_parser *parser = formats[format].parser;
    buffer file = {0}, records = {0};
    formats[format].make(&file, &records, seed);
    assert_records(parse(parser, string_in(&file), ROOMY, seed), &records, &file);
    buffer_free(&records);

    mutate(&file, seed);
    records = parse(parser, string_in(&file), ROOMY, NULL);
    assert_records(parse(parser, string_in(&file), ROOMY, seed), &records, &file);
    buffer_free(&records);

    records = parse(parser, string_in(&file), (size_t)random_between(seed, 1, 120), seed);
    buffer_free(&records);
    buffer_free(&file);
}

int main(void) {
    test = harness_new(
        NULL, SETTINGS("input.id=@n,id", "input.text=text,text.item,a.b[@k=2]", "output.copy=a", "output.merge=true"));
    quiet = logger_new(LOG_LEVEL_ERROR, LOG_FORMAT_BRIEF);
    const int failures = fuzz_main(one_round, 6000);
    logger_free(quiet);
    harness_free(test);
    return failures;
}
