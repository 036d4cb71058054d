/* A dictionary's source file, gzipped or not, line by line; and the readers of each format. */
#ifndef HT_ENGINE_LINK_SOURCES_SOURCE_H
#define HT_ENGINE_LINK_SOURCES_SOURCE_H

#include "engine/base/array.h"
#include "engine/link/index/builder.h"

#include <zlib.h>

typedef struct {
    const char *path;
    ht_builder *builder;
    ht_error *error;
    bool failed;
    uint64_t line_number;
    ht_string line; /* Valid UTF-8 without a NUL, and without its line break. It lasts until the next is read. */

    gzFile file;
    HT_ARRAY(char) buffer;
    size_t next; /* The first byte of the buffer that is not yet in a line. */
    bool ended;
} ht_source;

bool ht_source_open(ht_source *source, const char *path, ht_builder *builder, ht_error *error);
void ht_source_close(ht_source *source);

/* False at the end, and once the source has failed. */
bool ht_source_next_line(ht_source *source);

/* The same, past blank lines. */
bool ht_source_next_filled_line(ht_source *source);

/* Fails the source with a message that starts with the file and the line. The first failure is the one that stays. */
__attribute__((format(printf, 2, 3))) void ht_source_fail(ht_source *source, const char *format, ...);
void ht_source_fail_memory(ht_source *source);

/* Returns how many columns the line has, though it stores at most `capacity`. */
size_t ht_split_tabs(ht_string line, ht_string *columns, size_t capacity);

bool ht_is_number(ht_string text);

/* Each starts at the line that is current, and reads to the end or until the source fails. */
void ht_read_csv(ht_source *source);
void ht_read_json_lines(ht_source *source);
void ht_read_mesh(ht_source *source);
void ht_read_gene_info(ht_source *source);
void ht_read_hgnc(ht_source *source);
void ht_read_taxonomy(ht_source *source);
void ht_read_obo(ht_source *source);
void ht_read_geonames_places(ht_source *source);
void ht_read_geonames_regions(ht_source *source);
void ht_read_geonames_countries(ht_source *source);

enum { HT_GEONAMES_PLACE_COLUMNS = 19, HT_GEONAMES_REGION_COLUMNS = 4 };

#endif
