/* Which elements of an XML file input.record names. */
#ifndef WORKER_FILES_XML_ELEMENTS_H
#define WORKER_FILES_XML_ELEMENTS_H

#include "worker/files/record.h"

/* If the item of `elements` that matches has the form PARENT.NAME, `wrapper` is set to its PARENT. */
bool xml_element_is_record(name_list elements, ht_string parent, ht_string name, ht_string *wrapper);

/* The element that is most like input.record, for a file that turns out to have no record. Zero is none so far. */
typedef struct {
    char name[64];
    int distance, compared;
} nearest_element;

void nearest_element_consider(nearest_element *nearest, const char *wanted, const char *name);

#endif
