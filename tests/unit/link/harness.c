#include "tests/unit/link/harness.h"

#include <stdlib.h>
#include <string.h>

#include "tests/unit/engine/scratch.h"

enum { MAX_FILES = 4, MAX_MENTIONS = 32, MAX_TEXT = 1024 };

ht_dictionary *open_bytes(const void *bytes, size_t length, ht_error *error) {
    FILE *file = tmpfile();
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    fflush(file);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    /* A copy, so that AddressSanitizer sees a read past its end. */
    const ht_dictionary_options options = {.size = sizeof options, .flags = HT_DICTIONARY_COPY};
    ht_dictionary *dictionary = ht_dictionary_open((const char *const[]){path}, 1, &options, error);
    fclose(file);
    return dictionary;
}

ht_dictionary *dictionary_of(const char *const *files) {
    scratch folder = scratch_new();
    char names[MAX_FILES][300];
    const char *paths[MAX_FILES];
    size_t count = 0;
    for (; files[count]; count++) {
        const char name[] = {(char)('a' + count), '\0'};
        scratch_write(&folder, name, files[count]);
        snprintf(names[count], sizeof names[count], "%s/%s", folder.path, name);
        paths[count] = names[count];
    }
    ht_error error;
    ht_dictionary *dictionary = ht_dictionary_open(paths, count, NULL, &error);
    scratch_remove(&folder);
    if (!dictionary) {
        fail_msg("%s", error.message);
    }
    return dictionary;
}

ht_linker *linker_of(const ht_dictionary *dictionary, const ht_dictionary *watch, const ht_model *model) {
    ht_linker *linker = ht_linker_new(&(ht_linker_options){sizeof(ht_linker_options), dictionary, watch, model}, NULL);
    assert_non_null(linker);
    return linker;
}

ht_result *link_marked(const ht_linker *linker, const char *marked) {
    char text[MAX_TEXT], types[MAX_MENTIONS][16];
    ht_entity mentions[MAX_MENTIONS];
    size_t open[MAX_MENTIONS] = {0}, depth = 0, count = 0;
    uint32_t length = 0;
    for (; *marked; marked++) {
        if (*marked == '{') {
            int type = (int)strcspn(marked + 1, " ");
            snprintf(types[count], sizeof types[count], "%.*s", type, marked + 1);
            mentions[count] = (ht_entity){.type = types[count], .byte_start = length};
            open[depth++] = count++;
            marked += type + 1;
        } else if (*marked == '}' && depth > 0) {
            mentions[open[--depth]].byte_end = length;
        } else {
            text[length++] = *marked;
        }
    }
    const ht_record record = {.parts = &(ht_string){text, length}, .part_count = 1};
    ht_result *result = ht_link_mentions(linker, &record, mentions, count, NULL);
    assert_non_null(result);
    return result;
}

static void print_ids(FILE *out, const ht_concept *concept, const char *first) {
    for (size_t i = 0; i < concept->id_count; i++) {
        fprintf(out, "%s%s", i ? "," : first, concept->ids[i]);
    }
}

void assert_concepts(ht_result *result, const char *expected) {
    char text[MAX_TEXT] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    for (size_t i = 0; ht_result_concept(result, i); i++) {
        const ht_concept *concept = ht_result_concept(result, i);
        fprintf(out, "%s%.*s/%s/%u", i ? "; " : "", (int)concept->name.length, concept->name.data, concept->type,
                concept->count);
        print_ids(out, concept, "=");
        fputs(concept->watched ? "!" : "", out);
    }
    fclose(out);
    ht_result_free(result);
    assert_string_equal(text, expected);
}

void assert_ids(const ht_linker *linker, const char *marked, const char *expected) {
    ht_result *result = link_marked(linker, marked);
    char text[MAX_TEXT] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    for (size_t i = 0; i < result->entity_count; i++) {
        const ht_concept *concept = ht_result_concept(result, ht_result_entity_concept(result, i));
        fprintf(out, "%s%s", i ? " " : "", concept->id_count ? "" : "-");
        print_ids(out, concept, "");
    }
    fclose(out);
    ht_result_free(result);
    assert_string_equal(text, expected);
}
