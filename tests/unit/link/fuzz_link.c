/* Damaged sources, indexes that are damaged under a right checksum, and random text. HT_FUZZ_SCALE multiplies the
 * rounds. */
#include "engine/link/dictionary.h"
#include "engine/text/utf8.h"
#include "tests/unit/engine/lookup_model.h"
#include "tests/unit/link/harness.h"

#include <stdlib.h>

static const char *const SOURCES[] = {
    "id,name,type,synonyms\nD:1,\"Failure, Renal\",disease,RF|kidney failure\nV:1,Val600Glu,variant,\n1,Next,,$NXT|α+\n",
    "{\"id\":\"G:1\",\"name\":\"BRCA1\",\"type\":\"gene\",\"synonyms\":[\"breast cancer 1\"]}\n",
    "1\tParis\tParis\tA,B\t0\t0\tP\tPPL\tUS\t\tTX\t\t\t\t25000\t\t\t\t\n2\tTexas\tTexas\t\t0\t0\tA\tADM1\tUS\t\tTX\t\t\t\t9\t\t\t\t\n",
    "US.TX\tTexas\tTexas\t10\n",
    "#ISO\tISO3\nFR\t\t\t\tFrance\t\t\t5\t\t\t\t\t\t\t\t\t20\t\t\n",
    ("<DescriptorRecordSet><DescriptorRecord><DescriptorUI>D1</DescriptorUI><DescriptorName><String>A</String>"
     "</DescriptorName>\n<TreeNumberList><TreeNumber>C1</TreeNumber></TreeNumberList></DescriptorRecord></DescriptorRecordSet>"),
    "#tax_id\ta\tb\tc\td\te\tf\tg\th\ti\tj\tk\tl\tm\tn\n9606\t1\tA1\t-\tB|C\t-\t-\t-\tan a\t-\tA1\t-\t-\tD\t-\n",
    "HGNC ID\tApproved symbol\tAlias names\tAlias symbols\nHGNC:1\tA1\t\"a, b\", \"c\"\tB, C\n",
    "9\t|\tMus musculus\t|\t\t|\tscientific name\t|\n",
    "format-version: 1.2\n[Term]\nid: X:1 ! x\nname: a\\ b {c=d}\nsynonym: \"e \\\"f\" EXACT []\n",
};

static const char *const PIECES[] = {
    " ",    " ",      " ",        "(",        ")",     " (",        "[",     ", ",      ". ",
    "-",    "/",      "'s",       "’",        "$",     "+",         "\n",    " and ",   "α",
    "é",    "东",     "\xc2\xad", "\xcc\x81", "Ada",   " Lovelace", "Paris", "Texas",   "renal failure",
    "RF",   "failur", "Next",     "NXT",      "BRCA1", "2",         "II",    "p.",      "c.",
    "V600", "Glu",    "del",      "ins",      "fs",    ">",         "A",     "rs",      "the",
    "Inc",  "ﷺ",      "&",        "Dr",       "gene",  "h",         "Ca",    "Cl",      "₂",
    "ate",  "opathy", "mouse ",   "St ",      " or ",  "b",         "3H",    "receptor"};

static const char *const TYPES[] = {"disease", "gene", "variant", "LOC", "PER", "ORG", "chemical", "x"};

#define PICK(array, seed) ((array)[random_next(seed) % (sizeof(array) / sizeof *(array))])

static int rounds(int usual) {
    const char *scale = getenv("HT_FUZZ_SCALE");
    return scale ? usual * (int)strtol(scale, NULL, 10) : usual;
}

static void assert_text(ht_string text) {
    assert_int_equal(ht_utf8_check(text), text.length);
}

static void assert_sound(ht_result *result) {
    size_t mentions = 0;
    for (size_t i = 0; ht_result_concept(result, i); i++) {
        const ht_concept *concept = ht_result_concept(result, i);
        assert_text(concept->name);
        assert_text(ht_string_of(concept->type));
        for (size_t j = 0; j < concept->id_count; j++) {
            assert_text(ht_string_of(concept->ids[j]));
        }
        assert_true(concept->count > 0);
        mentions += concept->count;
    }
    assert_int_equal(mentions, result->entity_count);
    for (size_t i = 0; i < result->entity_count; i++) {
        assert_non_null(ht_result_concept(result, ht_result_entity_concept(result, i)));
        assert_text(result->entities[i].text);
        assert_text(ht_string_of(result->entities[i].type));
    }
    for (size_t i = 0; ht_result_abbreviation(result, i); i++) {
        assert_text(ht_result_abbreviation(result, i)->short_form);
        assert_text(ht_result_abbreviation(result, i)->long_form);
    }
    ht_result_free(result);
}

static void link_random_text(const ht_linker *linker, ht_engine *engine, uint64_t *seed) {
    enum { MAX_PIECES = 60 };
    char text[MAX_PIECES * 16];
    uint32_t starts[MAX_PIECES + 1] = {0};
    int count = random_between(seed, 1, MAX_PIECES);
    for (int i = 0; i < count; i++) {
        starts[i + 1] = (uint32_t)(stpcpy(text + starts[i], PICK(PIECES, seed)) - text);
    }
    ht_entity mentions[MAX_PIECES];
    for (int i = 0; i < count; i++) {
        int last = random_next(seed) % 8 && i + 4 < count ? i + 4 : count;
        mentions[i] = (ht_entity){
            .type = PICK(TYPES, seed), .byte_start = starts[i], .byte_end = starts[random_between(seed, i + 1, last)]};
    }
    const ht_record record = {.parts = &(ht_string){text, starts[count]}, .part_count = 1};
    ht_result *result = ht_link_mentions(linker, &record, mentions, (size_t)count, NULL);
    assert_non_null(result);
    assert_sound(result);
    ht_lookup *lookup = ht_linker_lookup(linker, (ht_string){text, mentions[0].byte_end}, NULL, NULL);
    assert_non_null(lookup);
    ht_lookup_free(lookup);
    if (engine) {
        result = ht_engine_tag(engine, &record, NULL);
        assert_true(ht_link(linker, result, NULL));
        assert_sound(result);
    }
}

static void use(ht_dictionary *dictionary, ht_engine *engine, int texts, uint64_t *seed) {
    ht_linker *linker = linker_of(dictionary, engine ? dictionary : NULL, NULL);
    for (int i = 0; i < texts; i++) {
        link_random_text(linker, engine, seed);
    }
    ht_linker_free(linker);
    ht_dictionary_free(dictionary);
}

static ht_dictionary *sound_dictionary(void) {
    return dictionary_of((const char *const[]){SOURCES[0], SOURCES[1], SOURCES[2], SOURCES[4], NULL});
}

static ht_engine *start_engine(void **state) {
    return ht_engine_new(*state, &(ht_engine_options){.device = "cpu", .threads = 1}, NULL);
}

static void any_text_is_linked(void **state) {
    uint64_t seed = 1;
    ht_engine *engine = start_engine(state);
    use(sound_dictionary(), engine, rounds(300), &seed);
    ht_engine_free(engine);
}

static void a_damaged_source_is_read_or_refused_with_its_line(void **state) {
    (void)state;
    uint64_t seed = 2;
    int refused = 0, total = rounds(1500);
    for (int round = 0; round < total; round++) {
        char bytes[512];
        size_t length = (size_t)(stpcpy(bytes, PICK(SOURCES, &seed)) - bytes);
        for (int faults = random_between(&seed, 1, 3); faults > 0 && length > 1; faults--) {
            size_t at = random_next(&seed) % length;
            if (random_next(&seed) % 3) {
                bytes[at] = PICK("\t\n\r\",|\\<>{[: -1\xc3", &seed);
            } else {
                size_t cut = 1 + random_next(&seed) % (length - at);
                memmove(bytes + at, bytes + at + cut, length - at - cut);
                length -= cut;
            }
        }
        ht_error error;
        ht_dictionary *dictionary = open_bytes(bytes, length, &error);
        if (dictionary) {
            use(dictionary, NULL, 1, &seed);
        } else {
            assert_int_equal(error.status, HT_ERROR_DICTIONARY);
            assert_non_null(strstr(error.message, ", line "));
            refused++;
        }
    }
    assert_in_range(refused, total / 10, total * 9 / 10);
}

static void a_forged_index_is_never_read_out_of_bounds(void **state) {
    static const uint32_t NUMBERS[] = {0, 1, 2, 3, 8, 100, 0x7fc00000, 0x7f7fffff, 0x80808080, 0xfffffff8, 0xffffffff};
    uint64_t seed = 3;
    ht_engine *engine = start_engine(state);
    ht_dictionary *sound = sound_dictionary();
    size_t bytes = sound->indexes[0].bytes;
    uint32_t *image = malloc(bytes);
    int opened = 0, total = rounds(300);
    for (int round = 0; round < total; round++) {
        memcpy(image, sound->indexes[0].image, bytes);
        for (int faults = random_between(&seed, 1, 12); faults > 0; faults--) {
            image[random_between(&seed, 8, (int)(bytes / sizeof *image) - 1)] = PICK(NUMBERS, &seed);
        }
        ht_index_header *header = (ht_index_header *)image;
        header->checksum = ht_index_checksum(image, bytes);
        ht_dictionary *forged = open_bytes(image, bytes, NULL);
        if (forged) {
            use(forged, round % 8 ? NULL : engine, 2, &seed);
            opened++;
        }
    }
    assert_in_range(opened, total / 4, total - 1);
    free(image);
    ht_dictionary_free(sound);
    ht_engine_free(engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_text_is_linked),
        cmocka_unit_test(a_damaged_source_is_read_or_refused_with_its_line),
        cmocka_unit_test(a_forged_index_is_never_read_out_of_bounds),
    };
    return cmocka_run_group_tests(tests, lookup_model_open, lookup_model_close);
}
