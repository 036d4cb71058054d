/* NCBI Taxonomy's dump. names.dmp has the names; nodes.dmp, if it is given too, says which taxa are species. */
#include "engine/link/sources/source.h"

#include <stdio.h>

/* "Mouse" names both a genus and a species, and a text means the species. */
#define SPECIES_WEIGHT 1.5F

/* Every second column is a "|". */
enum { TAXON = 0, NAME = 2, RANK = 4, NAME_CLASS = 6, NAME_COLUMNS = 8, NODE_COLUMNS = 26 };

static const struct {
    const char *name;
    ht_name_rank rank;
} NAME_CLASSES[] = {
    {"scientific name", HT_RANK_PREFERRED}, {"genbank common name", HT_RANK_SYNONYM}, {"common name", HT_RANK_SYNONYM},
    {"equivalent name", HT_RANK_SYNONYM},   {"genbank acronym", HT_RANK_SYNONYM},     {"acronym", HT_RANK_SYNONYM},
    {"synonym", HT_RANK_SYNONYM},           {"genbank synonym", HT_RANK_SYNONYM},     {"misspelling", HT_RANK_WEAK},
};

/* "E. coli" for "Escherichia coli". */
static void add_abbreviated(ht_builder *builder, ht_string name) {
    const char *space = memchr(name.data, ' ', name.length);
    if (!space || name.data[0] < 'A' || name.data[0] > 'Z') {
        return;
    }
    size_t length = name.length - (size_t)(space + 1 - name.data);
    char text[64];
    if (length > 2 && length + 4 < sizeof text && strspn(space + 1, "abcdefghijklmnopqrstuvwxyz") == length) {
        snprintf(text, sizeof text, "%c. %.*s", name.data[0], (int)length, space + 1);
        ht_builder_name(builder, ht_string_of(text), HT_RANK_WEAK);
    }
}

static void start_taxon(ht_builder *builder, ht_string number) {
    ht_builder_entry(builder, "NCBITaxon:", number, ht_string_of(""), ht_string_of("species"));
}

static void read_name(ht_builder *builder, const ht_string *row) {
    for (size_t i = 0; i < sizeof NAME_CLASSES / sizeof *NAME_CLASSES; i++) {
        if (ht_string_is(row[NAME_CLASS], NAME_CLASSES[i].name)) {
            start_taxon(builder, row[TAXON]);
            ht_builder_name(builder, row[NAME], NAME_CLASSES[i].rank);
            if (NAME_CLASSES[i].rank == HT_RANK_PREFERRED) {
                add_abbreviated(builder, row[NAME]);
            }
        }
    }
}

void ht_read_taxonomy(ht_source *source) {
    bool nodes = ht_split_tabs(source->line, NULL, 0) >= NODE_COLUMNS;
    do {
        ht_string row[NAME_COLUMNS];
        size_t count = ht_split_tabs(source->line, row, NAME_COLUMNS);
        if ((nodes ? count < NODE_COLUMNS : count != NAME_COLUMNS) || !ht_is_number(row[TAXON])) {
            ht_source_fail(source, "this is no row of NCBI Taxonomy's %s", nodes ? "nodes.dmp" : "names.dmp");
        } else if (!nodes) {
            read_name(source->builder, row);
        } else if (ht_string_is(row[RANK], "species")) {
            start_taxon(source->builder, row[TAXON]);
            ht_builder_weight(source->builder, SPECIES_WEIGHT);
        }
    } while (ht_source_next_filled_line(source));
}
