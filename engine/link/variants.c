#include "engine/link/variants.h"

#include "engine/link/names.h"

#include <stdio.h>
#include <strings.h>

/* "G12C" could be a change of bases too. In the training corpora it nearly always is from this many digits on. */
enum { DNA_POSITION_DIGITS = 3 };

enum { MAX_VARIANT_BYTES = 64, MAX_RESIDUE_DIGITS = 6 };

static const struct {
    char letter;
    const char *names;
} AMINO_ACIDS[] = {
    {'A', " ala alanine "},
    {'R', " arg arginine "},
    {'N', " asn asparagine "},
    {'D', " asp aspartate aspartic "},
    {'C', " cys cysteine "},
    {'Q', " gln glutamine "},
    {'E', " glu glutamate glutamic "},
    {'G', " gly glycine "},
    {'H', " his histidine "},
    {'I', " ile isoleucine "},
    {'L', " leu leucine "},
    {'K', " lys lysine "},
    {'M', " met methionine "},
    {'F', " phe phenylalanine "},
    {'P', " pro proline "},
    {'S', " ser serine "},
    {'T', " thr threonine "},
    {'W', " trp tryptophan "},
    {'Y', " tyr tyrosine "},
    {'V', " val valine "},
    {'*', " ter stop "},
};

/* 0 if the word, in lower case, names none. */
static char amino_acid(ht_string word) {
    for (size_t i = 0; i < sizeof AMINO_ACIDS / sizeof *AMINO_ACIDS; i++) {
        if (ht_word_in(word, AMINO_ACIDS[i].names)) {
            return AMINO_ACIDS[i].letter;
        }
    }
    return 0;
}

/* Reads a variant that has no spaces and brackets left, and writes its normal form as it goes. What is written is never
 * much longer than what is read. */
typedef struct {
    const char *at;
    char *out;
} parser;

static bool take(parser *variant, const char *text) {
    if (strncasecmp(variant->at, text, strlen(text)) != 0) {
        return false;
    }
    variant->at += strlen(text);
    return true;
}

static bool copy(parser *variant, const char *text) {
    if (!take(variant, text)) {
        return false;
    }
    variant->out = stpcpy(variant->out, text);
    return true;
}

static size_t copy_run(parser *variant, const char *characters) {
    size_t length = strspn(variant->at, characters);
    variant->out = mempcpy(variant->out, variant->at, length);
    variant->at += length;
    return length;
}

static size_t copy_number(parser *variant) {
    return copy_run(variant, "0123456789");
}

static bool copy_amino_acid(parser *variant) {
    char lower[3] = {0};
    for (size_t i = 0; i < sizeof lower && variant->at[i]; i++) {
        lower[i] = (char)((unsigned char)variant->at[i] | 0x20U);
    }
    char letter = lower[2] ? amino_acid((ht_string){lower, sizeof lower}) : 0;
    if (letter) {
        variant->at += sizeof lower;
    } else if (take(variant, "stop") || take(variant, "X") || take(variant, "*")) {
        letter = '*';
    } else if (*variant->at && strchr("ARNDCQEGHILKMFPSTWYV", *variant->at)) {
        letter = *variant->at++;
    } else {
        return false;
    }
    *variant->out++ = letter;
    return true;
}

static bool copy_residue(parser *variant) {
    if (!copy_amino_acid(variant)) {
        return false;
    }
    return copy_number(variant) > 0;
}

/* V600E, Phe508del, E746_A750del, P686fs */
static bool read_protein_change(parser *variant) {
    variant->out = stpcpy(variant->out, "p.");
    if (take(variant, "delta") || take(variant, "del")) {
        if (!copy_residue(variant)) {
            return false;
        }
        variant->out = stpcpy(variant->out, "del");
        return !*variant->at;
    }
    if (!copy_residue(variant)) {
        return false;
    }
    bool range = copy(variant, "_");
    if (range && !copy_residue(variant)) {
        return false;
    }
    if (copy(variant, "delins") || copy(variant, "ins")) {
        while (copy_amino_acid(variant)) {
        }
        return !*variant->at;
    }
    if (copy(variant, "del") || copy(variant, "dup")) {
        return !*variant->at;
    }
    /* A frameshift is known by where it starts. The residue and the length that may follow are left out. */
    char *end = variant->out;
    take(variant, ">");
    bool substituted = copy_amino_acid(variant);
    if (take(variant, "fs")) {
        variant->out = stpcpy(end, "fs");
        return true;
    }
    return substituted && !range && !*variant->at;
}

/* 1799, -31, 3318-6, 1546_1547 */
static bool copy_position(parser *variant) {
    take(variant, "+");
    copy_run(variant, "-*");
    if (copy_number(variant) == 0) {
        return false;
    }
    copy_run(variant, "0123456789+-_*");
    return true;
}

static size_t copy_bases(parser *variant) {
    return copy_run(variant, "ACGTU");
}

/* C677T, with the position between the bases. */
static bool read_old_substitution(parser *variant, bool surely_dna) {
    char from = *variant->at++;
    const char *position = variant->at;
    if (!copy_position(variant)) {
        return false;
    }
    if (!surely_dna && *position != '-' && variant->at - position < DNA_POSITION_DIGITS) {
        return false;
    }
    *variant->out++ = from;
    *variant->out++ = '>';
    return copy_bases(variant) == 1 && !*variant->at;
}

/* 1799T>A, 5382insC, 3455_3460del */
static bool read_dna_change(parser *variant, char sequence) {
    *variant->out++ = sequence ? sequence : 'c';
    *variant->out++ = '.';
    if (*variant->at && strchr("ACGT", *variant->at)) {
        return read_old_substitution(variant, sequence != 0);
    }
    copy(variant, "IVS");
    if (!copy_position(variant)) {
        return false;
    }
    if (copy(variant, "del") || copy(variant, "dup")) {
        /* The bases that go or are doubled are optional, and the position implies them. */
        variant->at += strspn(variant->at, "ACGTU");
        copy_number(variant);
        if (!*variant->at) {
            return true;
        }
    }
    if (copy(variant, "ins")) {
        copy_run(variant, "ACGTU0123456789");
        return !*variant->at;
    }
    if (copy_bases(variant) == 0 || !(take(variant, ">") || take(variant, "/"))) {
        return false;
    }
    *variant->out++ = '>';
    return copy_bases(variant) > 0 && !*variant->at;
}

static bool read_change(const char *text, ht_variant_id *id) {
    parser variant = {text, id->text};
    char sequence = 0;
    if (text[0] && strchr("cgmnrp", text[0]) && text[1] == '.') {
        sequence = text[0];
        text += 2;
    } else if (text[0] == 'p') {
        text += text[1] >= 'A' && text[1] <= 'Z';
    }
    bool found = false;
    if (take(&variant, "rs")) {
        variant.out = stpcpy(variant.out, "dbSNP:rs");
        found = copy_number(&variant) > 0 && !*variant.at;
    }
    if (!found && sequence != 'p') {
        variant = (parser){text, id->text};
        found = read_dna_change(&variant, sequence);
    }
    if (!found && (sequence == 'p' || !sequence)) {
        variant = (parser){text, id->text};
        found = read_protein_change(&variant);
    }
    *variant.out = '\0';
    return found;
}

/* Drops spaces and brackets, and makes each arrow a ">". False if it is too long, or not ASCII even then. */
static bool compact(ht_string text, char out[MAX_VARIANT_BYTES]) {
    size_t length = 0;
    for (size_t at = 0; at < text.length;) {
        uint32_t code = ht_utf8_next(text.data, &at);
        if (length + sizeof "del" >= MAX_VARIANT_BYTES) {
            return false;
        }
        if (code == '>' || code == 0x2192) {
            while (length > 0 && out[length - 1] == '-') {
                length--;
            }
            out[length++] = '>';
        } else if (code == 0x394 || code == 0x2206) {
            length = (size_t)(stpcpy(out + length, "del") - out);
        } else if (code == 0x2212 || code == 0x2013) {
            out[length++] = '-';
        } else if (code > ' ' && code < 0x80 && code != '(' && code != ')') {
            out[length++] = (char)code;
        } else if (code != '(' && code != ')' && !ht_is_space(code)) {
            return false;
        }
    }
    out[length] = '\0';
    return true;
}

/* Not the number of an exon or of a base, nor one that counts back from the mature protein. */
static bool is_residue_number(const ht_name *name, size_t index) {
    const ht_name_word *number = &name->words[index];
    ht_string before = {name->text.data, number->source.start};
    if (ht_ends_with(before, " -")) {
        return false;
    }
    if (index > 0 && ht_word_in(name->words[index - 1].folded, " exon intron nucleotide nt base chromosome ")) {
        return false;
    }
    return number->folded.length <= MAX_RESIDUE_DIGITS;
}

/* "arginine to tryptophan at codon 198", "alanine for valine at position 88" */
static bool read_protein_phrase(const ht_name *name, ht_variant_id *id) {
    char acids[2] = {0};
    size_t count = 0;
    bool reversed = false;
    ht_string position = {0};
    for (size_t i = 0; i < name->count; i++) {
        ht_string word = name->words[i].folded;
        char acid = amino_acid(word);
        if (name->words[i].digits) {
            if (position.data || !is_residue_number(name, i)) {
                return false;
            }
            position = word;
        } else if (acid && (count == 0 || acid != acids[count - 1])) {
            if (count == 2) {
                return false;
            }
            acids[count++] = acid;
        } else if (count == 1 && ht_word_in(word, " for instead rather place replaces replacing ")) {
            reversed = true;
        }
    }
    if (count < 2 || !position.data) {
        return false;
    }
    snprintf(id->text, sizeof id->text, "p.%c%.*s%c", acids[reversed], (int)position.length, position.data,
             acids[!reversed]);
    return true;
}

/* 0 if the word names no base. A letter must be a capital. */
static char base_at(const ht_name *name, size_t word) {
    ht_string folded = name->words[word].folded;
    char first = name->text.data[name->words[word].source.start];
    if (folded.length == 1) {
        return strchr("ACGT", first) ? first : '\0';
    }
    bool named = ht_word_in(folded, " adenine adenosine cytosine cytidine guanine guanosine thymine thymidine ");
    return named ? (char)(folded.data[0] - 'a' + 'A') : '\0';
}

/* "C to T transition at nucleotide 3916" */
static bool read_dna_phrase(const ht_name *name, ht_variant_id *id) {
    if (name->count < 5 || !base_at(name, 0) || !ht_word_in(name->words[1].folded, " to ") || !base_at(name, 2)) {
        return false;
    }
    const ht_name_word *position = &name->words[name->count - 1];
    if (!position->digits || position->folded.length > 9 ||
        !ht_word_in(position[-1].folded, " nucleotide nt base position at ") ||
        position->source.start != position[-1].source.end + 1) {
        return false;
    }
    for (size_t i = 3; i < name->count; i++) {
        /* The position then counts from somewhere else. */
        if (ht_word_in(name->words[i].folded, " codon exon intron ")) {
            return false;
        }
    }
    snprintf(id->text, sizeof id->text, "c.%.*s%c>%c", (int)position->folded.length, position->folded.data,
             base_at(name, 0), base_at(name, 2));
    return true;
}

static bool read_from(ht_string text, size_t start, ht_variant_id *id) {
    char compacted[MAX_VARIANT_BYTES];
    return compact((ht_string){text.data + start, text.length - start}, compacted) && read_change(compacted, id);
}

/* Where "V600E" starts, if the word ends with such a change; or else 0. */
static size_t find_last_change(ht_string word) {
    static const char RESIDUES[] = "ARNDCQEGHILKMFPSTWYVX";
    size_t at = word.length - 1;
    while (at > 0 && word.data[at - 1] >= '0' && word.data[at - 1] <= '9') {
        at--;
    }
    bool change = at > 0 && word.length - at > 2 && memchr(RESIDUES, word.data[at - 1], sizeof RESIDUES - 1) &&
                  memchr(RESIDUES, word.data[word.length - 1], sizeof RESIDUES - 1);
    return change ? at - 1 : 0;
}

size_t ht_fused_symbol_length(ht_string word) {
    static const char *const STATES[] = {"mut", "MUT", "wt", "WT"};
    enum { SHORTEST_SYMBOL = 3 };
    if (word.length <= SHORTEST_SYMBOL) {
        return 0;
    }
    size_t length = find_last_change(word);
    for (size_t i = 0; i < sizeof STATES / sizeof *STATES; i++) {
        if (ht_ends_with(word, STATES[i])) {
            length = word.length - strlen(STATES[i]);
        }
    }
    return length >= SHORTEST_SYMBOL && word.data[0] >= 'A' && word.data[0] <= 'Z' ? length : 0;
}

/* "BRAF V600E", "BRAF(V600E)", "NM_004333.4:c.1799T>A", "JAK2V617F" */
static bool read_after_gene(const ht_name *name, ht_variant_id *id) {
    for (size_t i = 1; i < name->count; i++) {
        uint32_t start = name->words[i].source.start;
        if (strchr(" (:", name->text.data[start - 1])) {
            return read_from(name->text, start, id);
        }
    }
    size_t symbol = ht_fused_symbol_length(name->text);
    return symbol > 0 && read_from(name->text, symbol, id);
}

/* "V600E mutation", "BRAF V600E-mutant" */
static ht_string without_last_word(const ht_name *name) {
    if (name->count < 2 ||
        !ht_word_in(name->words[name->count - 1].folded,
                    " mutation mutations mutant mutated variant allele polymorphism substitution positive ")) {
        return name->text;
    }
    uint32_t end = name->words[name->count - 2].source.end;
    if (name->text.data[end] == '*') { /* The stop codon of "R213*" is in no word. */
        end++;
    }
    return (ht_string){name->text.data, end};
}

bool ht_variant_normalize(ht_string text, ht_variant_id *id) {
    if (read_from(text, 0, id)) {
        return true;
    }
    ht_name name;
    if (!ht_name_read(text, &name)) {
        return false;
    }
    ht_string shorter = without_last_word(&name);
    if (shorter.length < text.length) {
        return ht_variant_normalize(shorter, id);
    }
    return read_after_gene(&name, id) || read_protein_phrase(&name, id) || read_dna_phrase(&name, id);
}
