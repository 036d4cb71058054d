#include "engine/link/types.h"

#include <stddef.h>
#include <strings.h>

static const struct {
    const char *type;
    ht_family family;
} FAMILIES[] = {
    {"disease", HT_FAMILY_DISEASE},
    {"chemical", HT_FAMILY_CHEMICAL},
    {"gene", HT_FAMILY_GENE},
    {"protein", HT_FAMILY_GENE},
    {"DNA", HT_FAMILY_GENE},
    {"RNA", HT_FAMILY_GENE},
    {"species", HT_FAMILY_SPECIES},
    {"variant", HT_FAMILY_VARIANT},
    {"cell_line", HT_FAMILY_CELL_LINE},
    {"LOC", HT_FAMILY_PLACE},
    {"GPE", HT_FAMILY_PLACE},
    {"place", HT_FAMILY_PLACE},
    {"location", HT_FAMILY_PLACE},
    {"PER", HT_FAMILY_PERSON},
    {"person", HT_FAMILY_PERSON},
    {"ORG", HT_FAMILY_ORGANIZATION},
    {"organization", HT_FAMILY_ORGANIZATION},
};

ht_family ht_family_of(const char *type) {
    for (size_t i = 0; i < sizeof FAMILIES / sizeof *FAMILIES; i++) {
        if ((FAMILIES[i].type[0] | 0x20) == (type[0] | 0x20) && strcasecmp(FAMILIES[i].type, type) == 0) {
            return FAMILIES[i].family;
        }
    }
    return HT_FAMILY_OTHER;
}

bool ht_type_links(const char *entry, const char *entity) {
    if (!entry[0] || strcasecmp(entry, entity) == 0) {
        return true;
    }
    /* The publishers' entries get these two, and models have other names for them. */
    bool general = strcasecmp(entry, "gene") == 0 || strcasecmp(entry, "LOC") == 0;
    return general && ht_family_of(entity) == ht_family_of(entry);
}

bool ht_family_has_proper_names(ht_family family) {
    return family == HT_FAMILY_PLACE || family == HT_FAMILY_PERSON || family == HT_FAMILY_ORGANIZATION;
}

bool ht_family_has_short_forms(ht_family family) {
    return family == HT_FAMILY_DISEASE || family == HT_FAMILY_CHEMICAL || family == HT_FAMILY_GENE;
}
