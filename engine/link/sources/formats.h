/* Telling a source's format from its first line. */
#ifndef HT_ENGINE_LINK_SOURCES_FORMATS_H
#define HT_ENGINE_LINK_SOURCES_FORMATS_H

#include "engine/link/index/builder.h"

bool ht_read_source(const char *path, ht_builder *builder, ht_error *error);

#endif
