#include "engine/text/characters.h"

#include <utf8proc.h>

/* The table's names for the classes. */
enum {
    DECOMPOSES = 8,
    L = HT_CHARACTER_LETTER,
    S = HT_CHARACTER_SPACE,
    X = HT_CHARACTER_DROPPED,
    P = HT_CHARACTER_PUNCTUATION,
    C = HT_CHARACTER_CJK,
    M = HT_CHARACTER_ACCENT,
    LD = L + DECOMPOSES,
    PD = P + DECOMPOSES,
    CD = C + DECOMPOSES,
    GL = HT_GROUP_LETTER,
    GN = HT_GROUP_NUMBER,
    GO = HT_GROUP_OTHER,
};

/* It lasts until the next one starts. */
typedef struct {
    uint32_t first : 24, class : 8;
} class_run;

/* The lower case of first, first + step, ... last is `shift` further on. */
typedef struct {
    uint32_t first, last, step;
    int32_t shift;
} case_run;

#include "engine/text/characters.inc"

static inline unsigned class_of(uint32_t code, const class_run *run, size_t count) {
    for (size_t left = count; left > 1; left -= left / 2) {
        run += (uint32_t)run[left / 2].first <= code ? left / 2 : 0;
    }
    return run->class;
}

ht_character ht_character_classify(uint32_t code) {
    unsigned class = class_of(code, CLASS_RUNS, sizeof CLASS_RUNS / sizeof *CLASS_RUNS);
    return (ht_character){(ht_character_kind)(class % DECOMPOSES), class >= DECOMPOSES};
}

ht_character_group ht_character_group_of(uint32_t code) {
    if ((code >= 'a' && code <= 'z') || (code >= 'A' && code <= 'Z')) {
        return HT_GROUP_LETTER;
    }
    return (ht_character_group)class_of(code, GROUP_RUNS, sizeof GROUP_RUNS / sizeof *GROUP_RUNS);
}

uint32_t ht_character_lower(uint32_t code) {
    const case_run *run = CASE_RUNS;
    for (size_t left = sizeof CASE_RUNS / sizeof *CASE_RUNS; left > 1; left -= left / 2) {
        run += run[left / 2].first <= code ? left / 2 : 0;
    }
    bool upper = code >= run->first && code <= run->last && (code - run->first) % run->step == 0;
    return upper ? code + (uint32_t)run->shift : code;
}

size_t ht_character_decompose(uint32_t code, bool compatible, uint32_t out[HT_LONGEST_DECOMPOSITION]) {
    utf8proc_option_t options = compatible ? UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT : UTF8PROC_DECOMPOSE;
    int boundary = 0;
    utf8proc_ssize_t count = utf8proc_decompose_char((utf8proc_int32_t)code, (utf8proc_int32_t *)out,
                                                     HT_LONGEST_DECOMPOSITION, options, &boundary);
    if (count < 1 || count > HT_LONGEST_DECOMPOSITION) {
        out[0] = code;
        return 1;
    }
    return (size_t)count;
}

bool ht_character_is_mark(uint32_t code) {
    utf8proc_category_t category = utf8proc_category((utf8proc_int32_t)code);
    return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC || category == UTF8PROC_CATEGORY_ME;
}
