#include "engine/link/sources/formats.h"

#include "engine/link/sources/source.h"

typedef void source_reader(ht_source *source);

static const struct {
    const char *start;
    source_reader *read;
} STARTS[] = {
    {"{", ht_read_json_lines},        {"[{", ht_read_json_lines},  {"<", ht_read_mesh},
    {"#tax_id", ht_read_gene_info},   {"HGNC ID\t", ht_read_hgnc}, {"hgnc_id\t", ht_read_hgnc},
    {"format-version:", ht_read_obo}, {"[Term]", ht_read_obo},     {"#ISO\t", ht_read_geonames_countries},
};

/* NULL for a comment. */
static source_reader *choose_reader(ht_string line) {
    size_t indent = strspn(line.data, " ");
    ht_string start = {line.data + indent, line.length - indent};
    for (size_t i = 0; i < sizeof STARTS / sizeof *STARTS; i++) {
        if (ht_starts_with(start, STARTS[i].start)) {
            return STARTS[i].read;
        }
    }
    if (ht_string_is(start, "[")) {
        return ht_read_json_lines;
    }
    if (line.data[0] == '#' || line.data[0] == '!') {
        return NULL;
    }
    ht_string columns[HT_GEONAMES_REGION_COLUMNS];
    size_t count = ht_split_tabs(line, columns, HT_GEONAMES_REGION_COLUMNS);
    if (count > 2 && ht_is_number(columns[0]) && ht_string_is(columns[1], "|")) {
        return ht_read_taxonomy;
    }
    if (count == HT_GEONAMES_PLACE_COLUMNS && ht_is_number(columns[0])) {
        return ht_read_geonames_places;
    }
    if (count == HT_GEONAMES_REGION_COLUMNS && columns[0].length > 3 && columns[0].data[2] == '.' &&
        ht_is_number(columns[3])) {
        return ht_read_geonames_regions;
    }
    return ht_read_csv;
}

bool ht_read_source(const char *path, ht_builder *builder, ht_error *error) {
    ht_source source;
    if (!ht_source_open(&source, path, builder, error)) {
        return false;
    }
    source_reader *read = NULL;
    while (!read && ht_source_next_filled_line(&source)) {
        read = choose_reader(source.line);
    }
    if (read) {
        read(&source);
    } else {
        ht_source_fail(&source, "the file is empty; a list with no names still needs its header, id,name");
    }
    ht_source_close(&source);
    return !source.failed;
}
