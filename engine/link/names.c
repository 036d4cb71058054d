#include "engine/link/names.h"

#include "engine/text/scan.h"

#include <utf8proc.h>

enum { GREEK_ALPHA = 0x3b1, GREEK_OMEGA = 0x3c9, LONGEST_FOLDING = 18 };

typedef enum { SEPARATOR, INVISIBLE, LETTER, DIGIT, WORD_ALONE } character_class;

static const char *const GREEK[] = {
    "alpha", "beta",    "gamma", "delta", "epsilon", "zeta",  "eta", "theta",   "iota", "kappa", "lambda", "mu",   "nu",
    "xi",    "omicron", "pi",    "rho",   "sigma",   "sigma", "tau", "upsilon", "phi",  "chi",   "psi",    "omega"};

/* Letters with a stroke, which Unicode does not decompose and which English text writes plain. */
static const struct {
    int32_t code;
    const char *plain;
} PLAIN_LETTERS[] = {{0xe6, "ae"}, {0xf8, "o"}, {0x111, "d"}, {0x131, "i"}, {0x142, "l"}, {0x153, "oe"}};

static bool is_greek(uint32_t code) {
    return code >= 0x386 && code <= 0x3ce;
}

/* Scripts that put no spaces between words. */
static bool is_unspaced(uint32_t code) {
    return (code >= 0x3040 && code <= 0x9fff) || (code >= 0x20000 && code <= 0x3ffff);
}

static inline character_class classify(uint32_t code) {
    if (code < 0x80) {
        if ((code | 0x20U) - 'a' < 26) {
            return LETTER;
        }
        if (code - '0' < 10) {
            return DIGIT;
        }
        return code == '&' ? WORD_ALONE : SEPARATOR;
    }
    utf8proc_category_t category = utf8proc_category((int32_t)code);
    if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NL && category != UTF8PROC_CATEGORY_ND) {
        return is_unspaced(code) ? WORD_ALONE : LETTER;
    }
    if (category == UTF8PROC_CATEGORY_ND || category == UTF8PROC_CATEGORY_NO) {
        return DIGIT;
    }
    return category == UTF8PROC_CATEGORY_CF ? INVISIBLE : SEPARATOR;
}

/* The name of the character at [start, end) if it is a Greek letter that is no part of a Greek word. */
static const char *greek_symbol(ht_string text, uint32_t code, size_t start, size_t end) {
    if (!is_greek(code)) {
        return NULL;
    }
    if (start > 0 && is_greek(ht_utf8_previous(text.data, &start))) {
        return NULL;
    }
    if (end < text.length && is_greek(ht_utf8_next(text.data, &end))) {
        return NULL;
    }
    int32_t lower = utf8proc_tolower((int32_t)code);
    return lower >= GREEK_ALPHA && lower <= GREEK_OMEGA ? GREEK[lower - GREEK_ALPHA] : NULL;
}

/* Counts what does not fit, too. */
typedef struct {
    char *data;
    size_t length, capacity;
} output;

static void append(output *out, const char *bytes, size_t length) {
    if (out->length + length <= out->capacity) {
        memcpy(out->data + out->length, bytes, length);
    }
    out->length += length;
}

static void append_code(output *out, int32_t code) {
    for (size_t i = 0; i < sizeof PLAIN_LETTERS / sizeof *PLAIN_LETTERS; i++) {
        if (PLAIN_LETTERS[i].code == code) {
            append(out, PLAIN_LETTERS[i].plain, strlen(PLAIN_LETTERS[i].plain));
            return;
        }
    }
    /* Only the accents of alphabets go. The marks of Indic scripts are vowels. */
    if (code < 0x300 || code > 0x36f) {
        char bytes[HT_UTF8_MAX_BYTES];
        append(out, bytes, ht_utf8_put((uint32_t)code, bytes));
    }
}

static void append_folded(output *out, uint32_t code) {
    if (code < 0x80) {
        /* Digits have this bit already. */
        append(out, &(char){(char)(code | 0x20U)}, 1);
        return;
    }
    int32_t parts[LONGEST_FOLDING];
    utf8proc_ssize_t count = utf8proc_decompose_char((int32_t)code, parts, LONGEST_FOLDING,
                                                     UTF8PROC_CASEFOLD | UTF8PROC_COMPAT | UTF8PROC_DECOMPOSE, NULL);
    for (utf8proc_ssize_t i = 0; i < count && i < LONGEST_FOLDING; i++) {
        append_code(out, parts[i]);
    }
}

static bool is_plain(ht_string text, size_t at, character_class kind) {
    return at < text.length && (unsigned char)text.data[at] < 0x80 && classify((unsigned char)text.data[at]) == kind;
}

/* Most words are ASCII letters or digits with ASCII on both sides, and need no decoding. False: this one may not be. */
static bool next_plain_word(ht_string text, size_t *offset, char *buffer, size_t capacity, ht_name_word *word) {
    while (is_plain(text, *offset, SEPARATOR)) {
        ++*offset;
    }
    size_t start = *offset, length = 0;
    character_class kind = is_plain(text, start, DIGIT) ? DIGIT : LETTER;
    for (; length < capacity && is_plain(text, start + length, kind); length++) {
        buffer[length] = (char)((unsigned char)text.data[start + length] | 0x20U);
    }
    size_t end = start + length;
    if (length == 0 || length == capacity || (end < text.length && (unsigned char)text.data[end] >= 0x80)) {
        return false;
    }
    *word = (ht_name_word){{(uint32_t)start, (uint32_t)end}, {buffer, length}, kind == DIGIT};
    *offset = end;
    return true;
}

bool ht_next_name_word(ht_string text, size_t *offset, char *buffer, size_t capacity, ht_name_word *word) {
    if (next_plain_word(text, offset, buffer, capacity, word)) {
        return true;
    }
    output out = {buffer, 0, capacity};
    character_class kind = SEPARATOR;
    size_t at = *offset;
    while (at < text.length && kind != WORD_ALONE) {
        size_t start = at;
        uint32_t code = ht_utf8_next(text.data, &at);
        const char *spelt = code == '&' ? "and" : greek_symbol(text, code, start, at);
        character_class next = spelt ? WORD_ALONE : classify(code);
        if (next == INVISIBLE || (next == SEPARATOR && kind == SEPARATOR)) {
            continue;
        }
        if (kind == SEPARATOR) {
            kind = next;
            word->source.start = (uint32_t)start;
        } else if (next != kind) {
            break;
        }
        if (spelt) {
            append(&out, spelt, strlen(spelt));
        } else {
            append_folded(&out, code);
        }
        word->source.end = (uint32_t)at;
    }
    if (kind == SEPARATOR) {
        *offset = text.length;
        return false;
    }
    *offset = word->source.end;
    word->folded = (ht_string){buffer, out.length <= capacity ? out.length : 0};
    word->digits = kind == DIGIT;
    return true;
}

bool ht_name_read(ht_string text, ht_name *name) {
    name->text = text;
    name->count = 0;
    size_t offset = 0, used = 0;
    ht_name_word word;
    while (ht_next_name_word(text, &offset, name->folded + used, sizeof name->folded - used, &word)) {
        if (word.folded.length == 0 || name->count == HT_NAME_MAX_WORDS) {
            name->count = 0;
            return false;
        }
        name->words[name->count++] = word;
        used += word.folded.length;
    }
    return name->count > 0;
}

uint64_t ht_key_add(uint64_t key, const ht_name_word *word, bool after_digits) {
    /* 2,4-D is not 24-D. */
    if (after_digits && word->digits) {
        key = ht_hash_bytes(key, " ", 1);
    }
    return ht_hash_bytes(key, word->folded.data, word->folded.length);
}

uint64_t ht_name_key(const ht_name *name) {
    uint64_t key = HT_HASH_START;
    for (size_t i = 0; i < name->count; i++) {
        key = ht_key_add(key, &name->words[i], i > 0 && name->words[i - 1].digits);
    }
    return key;
}

bool ht_word_in(ht_string word, const char *list) {
    if (word.length == 0) {
        return false;
    }
    for (const char *at = strchr(list + 1, word.data[0]); at && *at; at = strchr(at + 1, word.data[0])) {
        if (at[-1] == ' ' && strncmp(at, word.data, word.length) == 0 && at[word.length] == ' ') {
            return true;
        }
    }
    return false;
}

const char *ht_roman_value(ht_string word) {
    static const char *const NUMERALS[][2] = {{"i", "1"},  {"ii", "2"},  {"iii", "3"},  {"iv", "4"},
                                              {"v", "5"},  {"vi", "6"},  {"vii", "7"},  {"viii", "8"},
                                              {"ix", "9"}, {"xi", "11"}, {"xii", "12"}, {"xiii", "13"}};
    if (word.length > 4 || !strchr("ivx", word.data[0])) {
        return NULL;
    }
    for (size_t i = 0; i < sizeof NUMERALS / sizeof *NUMERALS; i++) {
        if (ht_string_is(word, NUMERALS[i][0])) {
            return NUMERALS[i][1];
        }
    }
    return NULL;
}

bool ht_name_has_possessive_at(const ht_name *name, size_t index) {
    const ht_name_word *word = &name->words[index];
    if (index == 0 || word->folded.length != 1 || word->folded.data[0] != 's') {
        return false;
    }
    size_t before = word->source.start;
    uint32_t code = ht_utf8_previous(name->text.data, &before);
    return code == '\'' || code == 0x2019;
}

ht_string ht_name_slice(const ht_name *name, size_t first, size_t end) {
    uint32_t start = name->words[first].source.start;
    return (ht_string){name->text.data + start, name->words[end - 1].source.end - start};
}

/* How many words a legal form such as "S.A.", "p.l.c." or "A/S" takes, if one ends before the word `end`. */
static uint32_t dotted_legal_form_words(const ht_name *name, uint32_t end) {
    enum { MOST_LETTERS = 3 };
    char letters[MOST_LETTERS];
    for (uint32_t count = 1; count <= MOST_LETTERS && count < end; count++) {
        const ht_name_word *word = &name->words[end - count];
        if (word->folded.length != 1) {
            break;
        }
        letters[MOST_LETTERS - count] = word->folded.data[0];
        char before = name->text.data[word->source.start - 1];
        if (before != '.' && before != '/') {
            ht_string form = {letters + MOST_LETTERS - count, count};
            return ht_word_in(form, " ag as bv llc llp lp nv plc sa se spa ") ? count : 0;
        }
    }
    return 0;
}

/* Leaves at least one word. */
static ht_range without_legal_forms(const ht_name *name, ht_range words) {
    static const char FORMS[] = " inc incorporated corp corporation ltd limited plc llc co company ag gmbh sa nv se ";
    uint32_t whole_end = words.end;
    for (;;) {
        ht_string last = name->words[words.end - 1].folded;
        uint32_t count = dotted_legal_form_words(name, words.end);
        bool joins_form = words.end < whole_end && ht_string_is(last, "and"); /* "& Co." */
        if (ht_word_in(last, FORMS) || joins_form) {
            count = 1;
        }
        if (count == 0 || count >= words.end - words.start) {
            return words;
        }
        words.end -= count;
    }
}

ht_range ht_name_core(const ht_name *name, ht_family family) {
    const char *before = " the ";
    if (family == HT_FAMILY_PERSON) {
        before = " mr mrs ms dr prof professor sir dame president sen senator rep gov governor judge herr frau ";
    }
    ht_range core = {0, (uint32_t)name->count};
    if (core.end > 1 && ht_name_has_possessive_at(name, core.end - 1)) {
        core.end--;
    }
    while (core.end - core.start > 1 && ht_word_in(name->words[core.start].folded, before)) {
        core.start++;
    }
    if (family == HT_FAMILY_ORGANIZATION || family == HT_FAMILY_OTHER) {
        core = without_legal_forms(name, core);
    }
    return core;
}

size_t ht_singular_length(ht_string word) {
    if (word.length < 4 || word.data[word.length - 1] != 's' || strchr("siu", word.data[word.length - 2])) {
        return word.length;
    }
    return word.length - 1;
}

uint64_t ht_name_singular_key(const ht_name *name, ht_range words, ht_family family) {
    uint64_t key = HT_HASH_START;
    for (size_t i = words.start; i < words.end; i++) {
        if (ht_name_has_possessive_at(name, i)) {
            continue;
        }
        ht_name_word word = name->words[i];
        const char *last = name->text.data + word.source.end - 1;
        /* AIDS is no plural, and CDKs is one. */
        bool inflects = i + 1 == words.end && family != HT_FAMILY_PERSON && family != HT_FAMILY_PLACE;
        if (inflects && *last == 's' && word.folded.length > 2 && ht_is_ascii_upper(last[-1])) {
            word.folded.length--;
        } else if (inflects && (*last != 'S' || word.folded.length > 4)) {
            word.folded.length = ht_singular_length(word.folded);
        }
        /* "Antibodies" and "antibody", "viruses" and "virus". */
        for (const char *ending = "eiy"; inflects && *ending && word.folded.length > 4; ending++) {
            word.folded.length -= word.folded.data[word.folded.length - 1] == *ending;
        }
        key = ht_key_add(key, &word, i > words.start && name->words[i - 1].digits);
    }
    return key;
}

/* Whether the letter at `at` is one that only British spelling has: anaemia, oedema, tumour. */
static bool is_british(ht_string word, size_t at) {
    const char *letters = word.data;
    if (word.length < 5 || at + 1 == word.length) {
        return false;
    }
    if (letters[at] == 'a' || letters[at] == 'o') {
        return letters[at + 1] == 'e' && at + 2 < word.length;
    }
    return at > 2 && letters[at] == 'u' && letters[at - 1] == 'o' && letters[at + 1] == 'r';
}

/* Medicine has an English and a Latin word for many things. Each stem here gives way to one that is no longer. */
static size_t replace_synonym(char *stem, size_t length) {
    static const char *const SYNONYMS[][2] = {{"cancer", "tumor"},    {"cardiac", "heart"},     {"cerebral", "brain"},
                                              {"cutaneous", "skin"},  {"disorder", "diseas"},   {"hepatic", "liver"},
                                              {"kidnei", "renal"},    {"malignanci", "tumor"},  {"muscular", "muscl"},
                                              {"neoplasia", "tumor"}, {"neoplasm", "tumor"},    {"ocular", "eye"},
                                              {"ovarian", "ovari"},   {"prostatic", "prostat"}, {"pulmonari", "lung"},
                                              {"stomach", "gastric"}, {"vision", "visual"}};
    for (size_t i = 0; length > 5 && i < sizeof SYNONYMS / sizeof *SYNONYMS; i++) {
        const char *word = SYNONYMS[i][0], *other = SYNONYMS[i][1];
        if (word[0] == stem[0] && ht_string_is((ht_string){stem, length}, word)) {
            return (size_t)((char *)mempcpy(stem, other, strlen(other)) - stem);
        }
    }
    return length;
}

static size_t stem(ht_string word, char *out) {
    const char *number = ht_roman_value(word);
    if (number) {
        return (size_t)((char *)mempcpy(out, number, strlen(number)) - out);
    }
    word.length = ht_singular_length(word);
    size_t length = 0;
    for (size_t i = 0; i < word.length; i++) {
        char letter = word.data[i];
        if (letter == 'p' && i + 1 < word.length && word.data[i + 1] == 'h' && word.length > 4) {
            out[length++] = 'f';
            i++;
        } else if (!is_british(word, i)) {
            out[length++] = letter;
        }
    }
    /* "Injury" and "injuries" meet as "injuri", and "thyroxin" is "thyroxine". */
    if (length > 4 && out[length - 1] == 'e') {
        length--;
    } else if (length > 4 && out[length - 1] == 'y') {
        out[length - 1] = 'i';
    }
    return replace_synonym(out, length);
}

void ht_name_stems(const ht_name *name, ht_stems *stems) {
    char *out = stems->text;
    stems->count = 0;
    for (size_t i = 0; i < name->count; i++) {
        ht_string word = name->words[i].folded;
        if (word.length <= 4 && name->count > 1 && ht_word_in(word, " of the and in with to type ")) {
            continue;
        }
        if (!ht_name_has_possessive_at(name, i)) {
            size_t length = stem(word, out);
            stems->stems[stems->count++] = (ht_string){out, length};
            out += length;
        }
    }
}

uint64_t ht_name_loose_key(const ht_name *name) {
    ht_stems stems;
    ht_name_stems(name, &stems);
    uint64_t words = 0, numbers = HT_HASH_START;
    for (size_t i = 0; i < stems.count; i++) {
        ht_string word = stems.stems[i];
        /* Numbers keep their order: "interleukin 1 receptor 2" is not "interleukin 2 receptor 1". */
        if (word.length > 0 && word.data[0] >= '0' && word.data[0] <= '9') {
            numbers = ht_hash_pair(numbers, ht_hash_string(word));
        } else {
            words += ht_hash_pair(ht_hash_string(word), 0);
        }
    }
    return stems.count > 0 ? ht_hash_pair(words, numbers) : ht_name_key(name);
}
