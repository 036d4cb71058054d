#include "worker/files/xml_elements.h"

#include <stdio.h>
#include <string.h>

#include "worker/base/suggest.h"
#include "worker/formats/value_tree.h"

enum { MAX_COMPARED = 200 };

static ht_string local_name(ht_string name) {
    const char *colon = memchr(name.data, ':', name.length);
    return colon ? (ht_string){colon + 1, (size_t)(name.data + name.length - colon - 1)} : name;
}

/* Each publisher chooses its own prefixes, so `at:deleted-entry` is also `t:deleted-entry`. */
static bool names_element(ht_string wanted, ht_string name) {
    const ht_string local = local_name(wanted);
    return strings_equal(local, local.length < wanted.length ? local_name(name) : name);
}

bool xml_element_is_record(name_list elements, ht_string parent, ht_string name, ht_string *wrapper) {
    for (size_t i = 0; i < elements.count; i++) {
        const ht_string wanted = elements.items[i];
        if (names_element(wanted, name)) {
            return true;
        }
        if (wanted.length == parent.length + 1 + name.length && string_starts_with(wanted, parent) &&
            wanted.data[parent.length] == '.' && memcmp(wanted.data + parent.length + 1, name.data, name.length) == 0) {
            *wrapper = (ht_string){wanted.data, parent.length};
            return true;
        }
    }
    return false;
}

void nearest_element_consider(nearest_element *nearest, const char *wanted, const char *name) {
    if (nearest->compared == MAX_COMPARED) {
        return;
    }
    nearest->compared++;
    const int distance = suggestion_distance(wanted, name);
    if (!*nearest->name || distance < nearest->distance) {
        snprintf(nearest->name, sizeof nearest->name, "%s", name);
        nearest->distance = distance;
    }
}
