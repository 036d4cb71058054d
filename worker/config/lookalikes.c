#include "worker/config/lookalikes.h"

#include <string.h>

typedef struct {
    const char *name, *remedy;
    const char *characters[12];
} lookalike;

static const lookalike LOOKALIKES[] = {
    {"a curly quote", "type a straight one (\")", {"“", "”", "„", "‟", "‘", "’", "‚", "«", "»", "″", "＂"}},
    {"a no-break space", "type an ordinary space", {"\u00a0", "\u202f", "\u2007"}},
    {"a typographic space", "type an ordinary space", {"\u2002", "\u2003", "\u2009", "\u200a", "\u3000"}},
    {"an invisible character", "delete it", {"\u200b", "\u200e", "\u2060", "\ufeff", "\u00ad"}},
    {"a typographic dash", "type a hyphen (-)", {"\u2010", "\u2011", "\u2013", "\u2014", "\u2212"}},
};

static const lookalike *const CURLY_QUOTE = &LOOKALIKES[0];

/* In bytes. 0 if the text starts with none of this kind. */
static size_t length_of(const lookalike *kind, const char *text) {
    for (const char *const *character = kind->characters; *character; character++) {
        if (strncmp(text, *character, strlen(*character)) == 0) {
            return strlen(*character);
        }
    }
    return 0;
}

static const lookalike *find(const char *text) {
    for (size_t i = 0; (unsigned char)*text >= 0x80 && i < sizeof LOOKALIKES / sizeof *LOOKALIKES; i++) {
        if (length_of(&LOOKALIKES[i], text)) {
            return &LOOKALIKES[i];
        }
    }
    return NULL;
}

bool is_lookalike(const char *text) {
    return find(text) != NULL;
}

bool lookalike_refuse(const char *text, failure *error) {
    const lookalike *kind = find(text);
    return fail_usage(error, "there is %s, as a word processor or a web page makes it; %s", kind->name, kind->remedy);
}

const char *lookalike_closing_quote(const char *token, size_t length) {
    for (const char *at = token; at < token + length; at++) {
        const size_t quote = length_of(CURLY_QUOTE, at);
        if (quote && strchr(";,]})\n", at[quote + strspn(at + quote, " \t")])) {
            return at;
        }
    }
    return NULL;
}
