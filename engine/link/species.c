#include "engine/link/species.h"

#include "engine/link/names.h"
#include "engine/text/scan.h"

#include <math.h>

/* The title says what a paper is about. It is taken to be the record's first line. */
#define TITLE_WEIGHT 2.0F

/* The organisms of most papers, with the taxa under which gene_info lists their genes. */
static const struct {
    uint32_t taxon;
    const char *words;
} SPECIES[HT_KNOWN_SPECIES] = {
    {HT_TAXON_HUMAN, " human humans patient patients women men children sapiens "},
    {10090, " mouse mice murine musculus "},
    {10116, " rat rats norvegicus "},
    {7227, " drosophila melanogaster flies "},
    {559292, " yeast saccharomyces cerevisiae "},
    {4896, " pombe schizosaccharomyces "},
    {7955, " zebrafish danio "},
    {6239, " elegans caenorhabditis "},
    {3702, " arabidopsis thaliana "},
    {8355, " xenopus laevis "},
    {9031, " chicken chickens chick "},
    {9823, " pig pigs piglets porcine swine "},
    {9913, " bovine cattle cow cows "},
    {9940, " sheep ovine "},
    {9615, " dog dogs canine "},
    {9796, " horse horses equine "},
    {9986, " rabbit rabbits "},
    {9544, " rhesus mulatta "},
    {4577, " maize "},
    {511145, " escherichia "},
};

/* HT_KNOWN_SPECIES if the word names none. */
static size_t species_of_word(ht_string folded) {
    size_t i = 0;
    while (i < HT_KNOWN_SPECIES && !ht_word_in(folded, SPECIES[i].words)) {
        i++;
    }
    return i;
}

static size_t species_of_taxon(uint32_t taxon) {
    size_t i = 0;
    while (i < HT_KNOWN_SPECIES && SPECIES[i].taxon != taxon) {
        i++;
    }
    return i;
}

bool ht_species_is_known(uint32_t taxon) {
    return species_of_taxon(taxon) < HT_KNOWN_SPECIES;
}

static uint32_t first_species_in(ht_string text) {
    char folded[HT_NAME_MAX_BYTES];
    ht_name_word word;
    for (size_t offset = 0; ht_next_name_word(text, &offset, folded, sizeof folded, &word);) {
        size_t species = species_of_word(word.folded);
        if (species < HT_KNOWN_SPECIES && offset < text.length && text.data[offset] == ' ') {
            return SPECIES[species].taxon;
        }
    }
    return 0;
}

uint32_t ht_species_of_mention(const ht_document *document, const ht_entity *mention) {
    enum { LONGEST_WORD = 20 };
    ht_string field = document->fields[mention->field];
    uint32_t end = mention->byte_start, start = end - (end > 0 && field.data[end - 1] == ' ');
    while (start > 0 && end - start <= LONGEST_WORD && ht_is_ascii_letter(field.data[start - 1])) {
        start--;
    }
    uint32_t taxon = first_species_in((ht_string){field.data + start, end - start});
    return taxon ? taxon : first_species_in(mention->name);
}

void ht_count_species(const ht_document *document, ht_species_counts *counts) {
    *counts = (ht_species_counts){0};
    for (uint32_t field = 0; field < document->field_count; field++) {
        ht_string text = ht_document_readable(document, field);
        const char *line_end = text.length > 0 ? memchr(text.data, '\n', text.length) : NULL;
        size_t title_end = line_end ? (size_t)(line_end - text.data) : text.length;
        char folded[HT_NAME_MAX_BYTES];
        ht_name_word word;
        for (size_t offset = 0; ht_next_name_word(text, &offset, folded, sizeof folded, &word);) {
            size_t species = species_of_word(word.folded);
            if (species < HT_KNOWN_SPECIES) {
                counts->counts[species] += field == 0 && offset <= title_end ? TITLE_WEIGHT : 1;
                counts->most = fmaxf(counts->most, counts->counts[species]);
            }
        }
    }
}

float ht_species_share(const ht_species_counts *counts, uint32_t taxon) {
    size_t species = species_of_taxon(taxon);
    return species < HT_KNOWN_SPECIES && counts->most > 0 ? counts->counts[species] / counts->most : 0;
}
