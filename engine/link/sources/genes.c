/* NCBI's gene_info, and HGNC's complete set and custom downloads. Both give NCBI's ids, so they can be joined. */
#include "engine/link/sources/source.h"

#include "engine/link/species.h"

#include <math.h>
#include <stdlib.h>

#define CODES_PROTEIN 1.0F
#define OF_KNOWN_SPECIES 1.0F
#define OF_HUMAN 2.0F

/* A gene that has been given many names has been written about much. */
static void describe_gene(ht_builder *builder, size_t names, bool codes_protein, uint32_t taxon) {
    float weight = 0.5F * logf(1.0F + (float)names) + (codes_protein ? CODES_PROTEIN : 0);
    weight += (ht_species_is_known(taxon) ? OF_KNOWN_SPECIES : 0) + (taxon == HT_TAXON_HUMAN ? OF_HUMAN : 0);
    ht_builder_weight(builder, weight);
    ht_builder_taxon(builder, taxon);
}

enum { TAXON, GENE_ID, SYMBOL, SYNONYMS = 4, DESCRIPTION = 8, KIND, OFFICIAL_SYMBOL, FULL_NAME, DESIGNATIONS = 13 };
enum { GENE_INFO_COLUMNS = 15 };

static void read_gene_info_row(ht_builder *builder, ht_string *row) {
    for (size_t i = SYNONYMS; i < GENE_INFO_COLUMNS; i++) {
        if (ht_string_is(row[i], "-")) {
            row[i].length = 0;
        }
    }
    ht_builder_entry(builder, "NCBIGene:", row[GENE_ID], row[SYMBOL], ht_string_of("gene"));
    ht_builder_name(builder, row[OFFICIAL_SYMBOL], HT_RANK_PREFERRED);
    ht_builder_name(builder, row[DESCRIPTION], HT_RANK_PREFERRED);
    if (!ht_strings_equal(row[FULL_NAME], row[DESCRIPTION])) {
        ht_builder_name(builder, row[FULL_NAME], HT_RANK_PREFERRED);
    }
    size_t names = ht_builder_names(builder, row[SYNONYMS], '|', HT_RANK_SYNONYM);
    names += ht_builder_names(builder, row[DESIGNATIONS], '|', HT_RANK_SYNONYM);
    bool codes_protein = ht_string_is(row[KIND], "protein-coding");
    describe_gene(builder, names, codes_protein, (uint32_t)strtoul(row[TAXON].data, NULL, 10));
}

void ht_read_gene_info(ht_source *source) {
    size_t width = ht_split_tabs(source->line, NULL, 0);
    while (ht_source_next_filled_line(source)) {
        if (source->line.data[0] == '#') {
            continue;
        }
        ht_string row[GENE_INFO_COLUMNS];
        size_t count = ht_split_tabs(source->line, row, GENE_INFO_COLUMNS);
        if (count != width || count < GENE_INFO_COLUMNS) {
            ht_source_fail(source, "the row has %zu columns, which does not fit gene_info's header", count);
        } else if (!ht_is_number(row[GENE_ID]) || row[SYMBOL].length == 0) {
            ht_source_fail(source, "the row needs a number as its GeneID, and a Symbol");
        } else if (!ht_string_is(row[SYMBOL], "NEWENTRY")) {
            read_gene_info_row(source->builder, row);
        }
    }
}

typedef enum {
    HGNC_ID,
    HGNC_SYMBOL,
    HGNC_NAME,
    HGNC_STATUS,
    HGNC_LOCUS_TYPE,
    HGNC_NCBI_ID,
    HGNC_SUPPLIED_NCBI_ID,
    HGNC_ALIAS_SYMBOLS,
    HGNC_PREVIOUS_SYMBOLS,
    HGNC_ALIAS_NAMES,
    HGNC_PREVIOUS_NAMES,
    HGNC_COLUMNS
} hgnc_column;

enum { HGNC_MAX_WIDTH = 128 };

/* In a custom download, and in the complete set. */
static const char *const HGNC_HEADINGS[HGNC_COLUMNS][2] = {
    {"HGNC ID", "hgnc_id"},
    {"Approved symbol", "symbol"},
    {"Approved name", "name"},
    {"Status", "status"},
    {"Locus type", "locus_type"},
    {"NCBI Gene ID", "entrez_id"},
    {"NCBI Gene ID(supplied by NCBI)", "entrez_id"},
    {"Alias symbols", "alias_symbol"},
    {"Previous symbols", "prev_symbol"},
    {"Alias names", "alias_name"},
    {"Previous name", "prev_name"},
};

static ht_string unquoted(ht_string text) {
    if (text.length >= 2 && text.data[0] == '"' && text.data[text.length - 1] == '"') {
        return (ht_string){text.data + 1, text.length - 2};
    }
    return text;
}

/* A custom download lists names, which may hold commas, as "one", "two". */
static size_t add_quoted_names(ht_builder *builder, ht_string names) {
    size_t count = 0;
    for (size_t start = 0; start < names.length; count++) {
        const char *found = memmem(names.data + start, names.length - start, "\", \"", 4);
        size_t end = found ? (size_t)(found - names.data) : names.length;
        ht_builder_name(builder, (ht_string){names.data + start, end - start}, HT_RANK_SYNONYM);
        start = end + 4;
    }
    return count;
}

static ht_string ncbi_number(const ht_string *row) {
    return row[HGNC_NCBI_ID].length ? row[HGNC_NCBI_ID] : row[HGNC_SUPPLIED_NCBI_ID];
}

static void read_hgnc_row(ht_builder *builder, const ht_string *row, bool complete) {
    ht_string number = ncbi_number(row);
    if (number.length > 0) {
        ht_builder_entry(builder, "NCBIGene:", number, row[HGNC_SYMBOL], ht_string_of("gene"));
    } else {
        ht_builder_entry(builder, "", row[HGNC_ID], row[HGNC_SYMBOL], ht_string_of("gene"));
    }
    ht_builder_name(builder, row[HGNC_NAME], HT_RANK_PREFERRED);
    size_t names = 0;
    for (int column = HGNC_ALIAS_SYMBOLS; column < HGNC_COLUMNS; column++) {
        if (complete || column < HGNC_ALIAS_NAMES) {
            names += ht_builder_names(builder, row[column], complete ? '|' : ',', HT_RANK_SYNONYM);
        } else {
            names += add_quoted_names(builder, row[column]);
        }
    }
    bool codes_protein = ht_string_is(row[HGNC_LOCUS_TYPE], "gene with protein product");
    describe_gene(builder, names, codes_protein, HT_TAXON_HUMAN);
}

static bool is_withdrawn(const ht_string *row) {
    if (row[HGNC_STATUS].length > 0) {
        return memmem(row[HGNC_STATUS].data, row[HGNC_STATUS].length, "ithdrawn", strlen("ithdrawn")) != NULL;
    }
    return ht_starts_with(row[HGNC_NAME], "symbol withdrawn") || ht_starts_with(row[HGNC_NAME], "entry withdrawn");
}

void ht_read_hgnc(ht_source *source) {
    bool complete = ht_starts_with(source->line, "hgnc_id");
    ht_string cells[HGNC_MAX_WIDTH];
    size_t width = ht_split_tabs(source->line, cells, HGNC_MAX_WIDTH), positions[HGNC_COLUMNS];
    for (int column = 0; column < HGNC_COLUMNS; column++) {
        positions[column] = SIZE_MAX;
        for (size_t i = 0; i < width && i < HGNC_MAX_WIDTH; i++) {
            if (ht_string_is(cells[i], HGNC_HEADINGS[column][complete])) {
                positions[column] = i;
            }
        }
    }
    if (positions[HGNC_SYMBOL] == SIZE_MAX) {
        ht_source_fail(source, "HGNC's table needs the column \"%s\"", HGNC_HEADINGS[HGNC_SYMBOL][complete]);
    }
    while (ht_source_next_filled_line(source)) {
        size_t count = ht_split_tabs(source->line, cells, HGNC_MAX_WIDTH);
        ht_string row[HGNC_COLUMNS];
        for (int column = 0; column < HGNC_COLUMNS; column++) {
            row[column] = positions[column] < count ? unquoted(cells[positions[column]]) : ht_string_of("");
        }
        if (count != width) {
            ht_source_fail(source, "the row has %zu columns, and the header has %zu", count, width);
        } else if (!ht_starts_with(row[HGNC_ID], "HGNC:") || row[HGNC_SYMBOL].length == 0) {
            ht_source_fail(source, "the row needs an id such as HGNC:5, and a symbol");
        } else if (ncbi_number(row).length > 0 && !ht_is_number(ncbi_number(row))) {
            ht_source_fail(source, "the NCBI Gene ID is not a whole number; a spreadsheet may have changed it");
        } else if (!is_withdrawn(row)) {
            read_hgnc_row(source->builder, row, complete);
        }
    }
}
