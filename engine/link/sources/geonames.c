/* GeoNames: places (allCountries.txt, cities15000.txt and the like), admin1CodesASCII.txt and countryInfo.txt.
 * A place's weight is the logarithm of its population, and its parent is its region or country. */
#include "engine/link/sources/place_names.h"
#include "engine/link/sources/source.h"

#include <math.h>
#include <stdlib.h>

/* News names countries and capitals more often than their populations alone would say. */
#define COUNTRY_BONUS 2.0F
#define CAPITAL_BONUS 2.5F

/* The population of a place that is listed with none. */
#define LEAST_POPULATION 100.0F

static float population_weight(ht_string population) {
    return logf(LEAST_POPULATION + fminf(strtof(ht_is_number(population) ? population.data : "0", NULL), 1e10F));
}

static uint64_t region_code(ht_string country, ht_string region) {
    return ht_hash_bytes(ht_hash_bytes(ht_hash_string(country), ".", 1), region.data, region.length);
}

static void start_place(ht_builder *builder, ht_string id, ht_string name) {
    ht_builder_entry(builder, "GeoNames:", id, name, ht_string_of("LOC"));
}

/* Makes the entry the country or region of this code. */
static void take_code(ht_builder *builder, uint64_t code) {
    ht_builder_code(builder, code);
    ht_builder_names(builder, ht_string_of(ht_usual_place_names(code)), '|', HT_RANK_PREFERRED);
}

enum { ID, NAME, ASCII_NAME, OTHER_NAMES, FEATURE = 7, COUNTRY, REGION = 10, POPULATION = 14 };

static void read_place(ht_builder *builder, const ht_string *row) {
    start_place(builder, row[ID], row[NAME]);
    ht_builder_name(builder, row[ASCII_NAME], HT_RANK_PREFERRED);
    ht_builder_names(builder, row[OTHER_NAMES], ',', HT_RANK_WEAK);
    float weight = population_weight(row[POPULATION]);
    if (ht_starts_with(row[FEATURE], "PCL") && !ht_string_is(row[FEATURE], "PCLH")) {
        take_code(builder, ht_hash_string(row[COUNTRY]));
        ht_builder_weight(builder, weight + COUNTRY_BONUS);
        return;
    }
    if (ht_string_is(row[FEATURE], "ADM1")) {
        take_code(builder, region_code(row[COUNTRY], row[REGION]));
    } else {
        ht_builder_parent(builder, region_code(row[COUNTRY], row[REGION]));
    }
    ht_builder_parent(builder, ht_hash_string(row[COUNTRY]));
    ht_builder_weight(builder, ht_string_is(row[FEATURE], "PPLC") ? weight + CAPITAL_BONUS : weight);
}

void ht_read_geonames_places(ht_source *source) {
    do {
        ht_string row[HT_GEONAMES_PLACE_COLUMNS];
        size_t count = ht_split_tabs(source->line, row, HT_GEONAMES_PLACE_COLUMNS);
        if (count != HT_GEONAMES_PLACE_COLUMNS || !ht_is_number(row[ID])) {
            ht_source_fail(source, "a place of GeoNames has a number and 18 more columns; this row has %zu in all",
                           count);
        } else {
            read_place(source->builder, row);
        }
    } while (ht_source_next_filled_line(source));
}

enum { REGION_CODE, REGION_NAME, REGION_ASCII_NAME, REGION_ID };

/* Also takes admin2Codes.txt, whose codes have one more part. */
void ht_read_geonames_regions(ht_source *source) {
    do {
        ht_string row[HT_GEONAMES_REGION_COLUMNS];
        size_t count = ht_split_tabs(source->line, row, HT_GEONAMES_REGION_COLUMNS);
        const char *dot = memrchr(row[REGION_CODE].data, '.', row[REGION_CODE].length);
        if (count != HT_GEONAMES_REGION_COLUMNS || !dot || !ht_is_number(row[REGION_ID])) {
            ht_source_fail(source, "a region of GeoNames has a code such as US.TX, two names and a number");
            return;
        }
        start_place(source->builder, row[REGION_ID], row[REGION_NAME]);
        ht_builder_name(source->builder, row[REGION_ASCII_NAME], HT_RANK_PREFERRED);
        take_code(source->builder, ht_hash_string(row[REGION_CODE]));
        ht_string parent = {row[REGION_CODE].data, (size_t)(dot - row[REGION_CODE].data)};
        ht_builder_parent(source->builder, ht_hash_string(parent));
    } while (ht_source_next_filled_line(source));
}

enum { COUNTRY_CODE, COUNTRY_NAME = 4, COUNTRY_POPULATION = 7, COUNTRY_ID = 16, COUNTRY_COLUMNS };

void ht_read_geonames_countries(ht_source *source) {
    while (ht_source_next_filled_line(source)) {
        if (source->line.data[0] == '#') {
            continue;
        }
        ht_string row[COUNTRY_COLUMNS];
        if (ht_split_tabs(source->line, row, COUNTRY_COLUMNS) < COUNTRY_COLUMNS || !ht_is_number(row[COUNTRY_ID])) {
            ht_source_fail(source, "a country of GeoNames has its geonameid in column %d", COUNTRY_ID + 1);
            return;
        }
        start_place(source->builder, row[COUNTRY_ID], row[COUNTRY_NAME]);
        take_code(source->builder, ht_hash_string(row[COUNTRY_CODE]));
        ht_builder_weight(source->builder, population_weight(row[COUNTRY_POPULATION]) + COUNTRY_BONUS);
    }
}
