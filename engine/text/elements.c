#include "engine/text/elements.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_ELEMENTS = 320 };

/* Each name is in lower case, and has a space after it. */
static const struct {
    unsigned traits;
    const char *names;
} GROUPS[] = {
    {HT_ELEMENT_INLINE,
     "abbr acronym bdi bdo cite data del dfn font ins kbd mark q rb samp time wbr "
     /* JATS, Elsevier, TEI and DocBook */
     "bold italic underline overline roman sans-serif monospace sc fixed-case named-content styled-content abbrev "
     "target alternatives inf small-caps hi emphasis subscript superscript "},
    {HT_ELEMENT_INLINE | HT_ELEMENT_ENDS_SVG, "b big code em i nobr ruby s small span strike strong sub sup tt u var "},
    {HT_ELEMENT_INLINE | HT_ELEMENT_LINK, "a xref ext-link cross-ref cross-refs "},
    {HT_ELEMENT_INLINE | HT_ELEMENT_MATH, "math inline-formula "},
    {HT_ELEMENT_SPAN, "span "},
    {HT_ELEMENT_SUPERSCRIPT, "sup superscript "},
    {HT_ELEMENT_BLOCK | HT_ELEMENT_ENDS_PARAGRAPH | HT_ELEMENT_ENDS_SVG,
     "address article aside blockquote center dd details dialog div dl dt fieldset figcaption figure footer form h1 h2 "
     "h3 h4 h5 h6 header hgroup hr li main menu nav ol p pre section summary table ul "},
    {HT_ELEMENT_BLOCK | HT_ELEMENT_ENDS_SVG, "body br "},
    {HT_ELEMENT_BLOCK,
     "button caption head html legend option select tbody td textarea tfoot th thead title tr "
     /* JATS */
     "abstract trans-abstract article-title trans-title alt-title subtitle sec label list list-item def def-item "
     "def-list fig table-wrap table-wrap-foot disp-formula disp-quote boxed-text break fn ack app front back ref "
     "ref-list kwd kwd-group aff contrib surname given-names journal-title journal-id article-id subject statement "
     "copyright-statement attrib verse-line preformat "
     /* PubMed */
     "abstracttext articletitle vernaculartitle copyrightinformation keyword pmid author affiliation descriptorname "
     /* NITF, NewsML, RSS, DocBook, Elsevier and BioC */
     "headline hedline hl1 hl2 byline dateline lead block item entry description content para simple-para "
     "section-title paragraph passage sentence "},
    {HT_ELEMENT_PREFORMATTED, "pre preformat "},
    {HT_ELEMENT_HIDDEN, "template svg annotation annotation-xml datalist rp rt "},
    {HT_ELEMENT_HIDDEN | HT_ELEMENT_RAW, "script style noscript iframe tex-math "},
    {HT_ELEMENT_VOID, "area br col embed hr img input param track wbr "},
    {HT_ELEMENT_VOID_IN_HTML, "base link meta source "},
    {HT_ELEMENT_ENDS_ITSELF, "li dd dt tr td th option rp rt "},
    {HT_ELEMENT_FLAGGED, "script iframe video audio input select option textarea button details table td "},
};

typedef struct {
    ht_string name;
    unsigned traits;
} element;

/* The groups by name, made on first use. */
static element elements[MAX_ELEMENTS];
static size_t element_count;

static int by_name(const void *first, const void *second) {
    const ht_string *a = &((const element *)first)->name;
    const ht_string *b = &((const element *)second)->name;
    if (a->length != b->length) {
        return a->length < b->length ? -1 : 1;
    }
    return strncasecmp(a->data, b->data, a->length);
}

static void add_element(element added) {
    size_t index = 0;
    while (index < element_count && by_name(&elements[index], &added) != 0) {
        index++;
    }
    assert(index < MAX_ELEMENTS);
    elements[index].name = added.name;
    elements[index].traits |= added.traits;
    element_count += index == element_count;
}

static void index_elements(void) {
    for (size_t i = 0; i < sizeof GROUPS / sizeof *GROUPS; i++) {
        for (const char *name = GROUPS[i].names; *name; name += strcspn(name, " ") + 1) {
            add_element((element){{name, strcspn(name, " ")}, GROUPS[i].traits});
        }
    }
    qsort(elements, element_count, sizeof *elements, by_name);
}

ht_string ht_local_name(ht_string name) {
    const char *colon = memrchr(name.data, ':', name.length);
    return colon ? (ht_string){colon + 1, (size_t)(name.data + name.length - colon - 1)} : name;
}

unsigned ht_element_traits(ht_string name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, index_elements);
    element wanted = {.name = ht_local_name(name)};
    const element *found = bsearch(&wanted, elements, element_count, sizeof *elements, by_name);
    return found ? found->traits : 0;
}
