#include "engine/text/normalize.h"

#include "engine/text/characters.h"
#include "engine/text/scan.h"

#include <string.h>

enum {
    CAPITAL_ALPHA = 0x391,
    CAPITAL_DELTA = 0x394,
    CAPITAL_OMEGA = 0x3a9,
    ALPHA = 0x3b1,
    BETA = 0x3b2,
    GAMMA = 0x3b3,
    EPSILON = 0x3b5,
    KAPPA = 0x3ba,
    MU = 0x3bc,
    OMEGA = 0x3c9,
};

static bool between(uint32_t code, uint32_t first, uint32_t last) {
    return code >= first && code <= last;
}

/* The Greek letter that a character is a form of, or is typed in place of. */
static uint32_t greek_letter(ht_character_in_text character) {
    uint32_t parts[HT_LONGEST_DECOMPOSITION];
    switch (character.code) {
    case 0xdf: /* "IL-1ß", but not "Gießen". */
        return character.before < 0x80 && !between(character.before, 'a', 'z') ? BETA : 0;
    case 0x138: /* ĸ */
    case 0x43a: /* Cyrillic к */
        return character.after == 'B' ? KAPPA : 0;
    case 0x251: /* ɑ */
        return ALPHA;
    case 0x25b: /* ɛ */
        return EPSILON;
    case 0x263: /* ɣ */
        return GAMMA;
    case 0x2206: /* ∆ */
        return CAPITAL_DELTA;
    default: /* This folds the micro sign, ϵ, ϕ and the mathematical italics. */
        return ht_character_decompose(character.code, true, parts) == 1 ? parts[0] : 0;
    }
}

bool ht_normalize_greek(ht_character_in_text character, char out[HT_NORMALIZED_BYTES]) {
    static const char NAMES[][HT_NORMALIZED_BYTES] = {
        "alpha", "beta",   "gamma",   "delta", "epsilon", "zeta",    "eta",  "theta", "iota",
        "kappa", "lambda", "mu",      "nu",    "xi",      "omicron", "pi",   "rho",   "sigma",
        "sigma", "tau",    "upsilon", "phi",   "chi",     "psi",     "omega"};
    /* A capital that looks like a Latin one is typed for it: "NF-κΒ". */
    static const char LATIN_TWINS[] = "AB  EZH IK MN O P  TY X  ";
    uint32_t letter = greek_letter(character);
    if (letter == MU && !ht_is_ascii_letter(character.before) && ht_is_ascii_letter(character.after)) {
        memcpy(out, "micro", sizeof "micro");
    } else if (between(letter, ALPHA, OMEGA)) {
        memcpy(out, NAMES[letter - ALPHA], HT_NORMALIZED_BYTES);
    } else if (!between(letter, CAPITAL_ALPHA, CAPITAL_OMEGA)) {
        return false;
    } else if (LATIN_TWINS[letter - CAPITAL_ALPHA] != ' ') {
        out[0] = LATIN_TWINS[letter - CAPITAL_ALPHA];
        out[1] = '\0';
    } else {
        memcpy(out, NAMES[letter - CAPITAL_ALPHA], HT_NORMALIZED_BYTES);
        out[0] += 'A' - 'a';
    }
    return true;
}

static char plain_mark(uint32_t code) {
    if (between(code, 0x2010, 0x2015) || code == 0x2212 || code == 0x207b || code == 0x208b) {
        return '-';
    }
    if (between(code, 0x2018, 0x201b) || code == 0x2032 || code == 0x2b9 || code == 0x2bc || code == 0xb4) {
        return '\'';
    }
    if (between(code, 0x201c, 0x201f) || code == 0x2033 || code == 0xab || code == 0xbb) {
        return '"';
    }
    return code == 0x2044 || code == 0x2215 ? '/' : '\0';
}

/* Raised and lowered digits and signs, Roman numerals, ligatures, and full-width and mathematical letters. */
static bool is_typographic_form(uint32_t code) {
    return code == 0xb2 || code == 0xb3 || code == 0xb9 || between(code, 0x2070, 0x208e) ||
           between(code, 0x2160, 0x217f) || between(code, 0xfb00, 0xfb06) || between(code, 0xff01, 0xff5e) ||
           between(code, 0x1d400, 0x1d7ff);
}

bool ht_normalize_punctuation(uint32_t code, char out[HT_NORMALIZED_BYTES]) {
    memset(out, 0, HT_NORMALIZED_BYTES);
    out[0] = plain_mark(code);
    if (out[0] || !is_typographic_form(code)) {
        return out[0] != '\0';
    }
    uint32_t parts[HT_LONGEST_DECOMPOSITION];
    size_t count = ht_character_decompose(code, true, parts);
    for (size_t i = 0; i < count; i++) {
        if (parts[i] >= 0x80) {
            return false;
        }
        out[i] = (char)parts[i];
    }
    return true;
}
