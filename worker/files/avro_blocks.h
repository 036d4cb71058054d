/* The codecs that compress the blocks of Avro container files. */
#ifndef WORKER_FILES_AVRO_BLOCKS_H
#define WORKER_FILES_AVRO_BLOCKS_H

#include "worker/base/buffer.h"

/* Appends the block's bytes. False if it is damaged; it may stop early once `out` is longer than `limit`. */
typedef bool (*block_codec)(ht_string block, size_t limit, buffer *out);

/* By the name in a file's header. NULL if it is not one of BLOCK_CODEC_NAMES. */
block_codec block_codec_named(ht_string name);

#define BLOCK_CODEC_NAMES "null, deflate, snappy and zstandard"

#endif
