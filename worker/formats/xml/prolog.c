#include "worker/formats/xml/prolog.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "worker/base/unicode.h"
#include "worker/formats/value_tree.h"

enum { LONGEST_DECLARATION = 200 };

size_t xml_start(ht_string text) {
    size_t at = string_starts_with(text, string_of(UTF8_BOM)) ? strlen(UTF8_BOM) : 0;
    while (at < text.length && isspace((unsigned char)text.data[at])) {
        at++;
    }
    return at;
}

xml_encoding xml_declared_encoding(ht_string text) {
    const size_t start = xml_start(text);
    const ht_string rest = {text.data + start, text.length - start};
    if (!string_starts_with(rest, string_of("<?xml")) || string_starts_with(text, string_of(UTF8_BOM))) {
        return (xml_encoding){0};
    }
    char declaration[LONGEST_DECLARATION + 1] = {0};
    memcpy(declaration, rest.data, rest.length < LONGEST_DECLARATION ? rest.length : LONGEST_DECLARATION);
    *strchrnul(declaration, '>') = '\0';

    const char *attribute = strstr(declaration, "encoding");
    xml_encoding found = {0};
    int length = 0;
    if (attribute) {
        sscanf(attribute, "encoding = %*1[\"']%39[A-Za-z0-9._-]%*1[\"']%n", found.name, &length);
    }
    if (!length || strncasecmp(found.name, "UTF", 3) == 0) {
        return (xml_encoding){0};
    }
    found.start = start + (size_t)(attribute - declaration);
    found.end = found.start + (size_t)length;
    return found;
}
