#include "engine/link/roots.h"

/* All words here are spelt as stems are: f for ph, e for ae and oe, i for a last y, and no last e. */

/* Each line lists the words of one root, which is the first. */
static const char GROUPS[] =
    "\n diseas syndrom symptom illness complication condition involvement problem affection path chang alteration "
    "\n injur damag lesion insult "
    "\n tox toxic "
    "\n dysfunct impair disturb deficit deterior "
    "\n abnorm abnormal anom anomal malform defect deform "
    "\n tumor tumorigen carcin carcinom carcinogen adenocarcinom oncogen neoplast malign cancer "
    "\n inflamm inflam inflamed "
    "\n pain painful ach "
    "\n hemorrhag bleed "
    "\n high elev increas rais rise excess "
    "\n low decreas reduc reduct diminish fall falling drop "
    "\n inherit heredit famili "
    "\n renal nefr "
    "\n liver hepat hepatocell "
    "\n heart card cardi myocard "
    "\n lung pulmon pneumon "
    "\n brain cerebr encefal "
    "\n nerv neur neuron neurolog "
    "\n muscl muscul myo "
    "\n skin derm dermat dermatolog "
    "\n eye ofthalm ocul "
    "\n bone oste osseous skelet skeleton "
    "\n joint arthr articul "
    "\n vein ven venous fleb "
    "\n vascul vessel angi "
    "\n gastr stomach "
    "\n intestin enter bowel "
    "\n mouth oral "
    "\n breast mammar "
    "\n hear auditor oto "
    "\n valv valvul "
    "\n rect rectum "
    "\n pancrea pancreat "
    "\n thymus thym "
    "\n testi testis testicul "
    "\n hemat hematolog "
    "\n pituitar hypofys "
    "\n arrhythm dysrhythm "
    "\n tachycard tachyarrhythm "
    "\n dilat dilatat "
    "\n insuffici failur "
    "\n";

static const char GENERIC[] = " diseas injur dysfunct abnorm tox ";
static const char ESSENTIAL[] = " non anti without ";
static const char MODIFIERS[] =
    " acut chronic sever mild moderat bilateral unilateral sporadic isolated recurrent persistent transient "
    "progressiv advanced earli late onset induced related associated autosomal recessiv dominant human function "
    "stag grad or ";

/* Of those that fit, the first that leaves a word of a group is taken, or else the longest. */
static const char *const ENDINGS[] = {"ational", "atous", "ional", "iciti", "ation", "atori", "ement", "ical", "osis",
                                      "otic",    "esis",  "esia",  "etic",  "ment",  "ated",  "ativ",  "enci", "anci",
                                      "ular",    "ness",  "ing",   "ion",   "ous",   "ial",   "ent",   "ant",  "ari",
                                      "iti",     "ism",   "ium",   "anc",   "enc",   "ia",    "ic",    "al",   "ar",
                                      "ed",      "iv",    "at",    "i",     "a"};

/* The last parts of compounds. */
static const struct {
    const char *ending, *root;
} TAILS[] = {{"pathi", "diseas"}, {"pathic", "diseas"}, {"toxiciti", "tox"},         {"toxic", "tox"},
             {"itis", "inflamm"}, {"algia", "pain"},    {"carcinogenesis", "tumor"}, {"carcinoma", "tumor"}};

enum { SHORTEST_BASE = 4, SHORTEST_HEAD = 3, LONGEST_LISTED = 16 };

static bool ends_with(ht_string word, const char *ending, size_t least_before) {
    return word.length >= strlen(ending) + least_before && ht_ends_with(word, ending);
}

/* Empty if the word is in no group. */
static ht_string group_root(ht_string word) {
    char spaced[LONGEST_LISTED + 3] = " ";
    if (word.length > LONGEST_LISTED) {
        return (ht_string){0};
    }
    *(char *)mempcpy(spaced + 1, word.data, word.length) = ' ';
    const char *found = strstr(GROUPS, spaced);
    if (!found) {
        return (ht_string){0};
    }
    const char *first = (const char *)memrchr(GROUPS, '\n', (size_t)(found - GROUPS)) + 2;
    return (ht_string){first, strcspn(first, " ")};
}

static ht_string root_of(ht_string word) {
    ht_string root = group_root(word), base = word;
    for (size_t i = 0; root.length == 0 && i < sizeof ENDINGS / sizeof *ENDINGS; i++) {
        if (ends_with(word, ENDINGS[i], SHORTEST_BASE)) {
            ht_string shorter = {word.data, word.length - strlen(ENDINGS[i])};
            root = group_root(shorter);
            base = shorter.length < base.length ? shorter : base;
        }
    }
    return root.length > 0 ? root : base;
}

static void add_root(ht_roots *roots, ht_string text, ht_string stem) {
    ht_root_kind kind = HT_ROOT_SPECIFIC;
    if (ht_word_in(text, GENERIC)) {
        kind = HT_ROOT_GENERIC;
    } else if (ht_word_in(stem, MODIFIERS)) {
        kind = HT_ROOT_MODIFIER;
    } else if (ht_word_in(stem, ESSENTIAL)) {
        kind = HT_ROOT_ESSENTIAL;
    }
    if (roots->count < HT_NAME_MAX_WORDS) {
        roots->items[roots->count++] = (ht_root){text, stem, kind};
    }
}

/* "Nephropathy" is a renal disease. */
static bool add_compound(ht_roots *roots, ht_string word) {
    for (size_t i = 0; i < sizeof TAILS / sizeof *TAILS; i++) {
        if (!ends_with(word, TAILS[i].ending, SHORTEST_HEAD)) {
            continue;
        }
        ht_string head = {word.data, word.length - strlen(TAILS[i].ending)};
        head.length -= ends_with(head, "o", SHORTEST_HEAD);
        add_root(roots, root_of(head), word);
        add_root(roots, ht_string_of(TAILS[i].root), word);
        return true;
    }
    return false;
}

void ht_roots_of(const ht_stems *stems, ht_family family, ht_roots *roots) {
    roots->count = 0;
    for (size_t i = 0; i < stems->count; i++) {
        ht_string word = stems->stems[i];
        if (family != HT_FAMILY_DISEASE) {
            roots->items[roots->count++] = (ht_root){word, word, HT_ROOT_ESSENTIAL};
        } else if (group_root(word).length > 0 || !add_compound(roots, word)) {
            add_root(roots, root_of(word), word);
        }
    }
}
