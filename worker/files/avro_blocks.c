#include "worker/files/avro_blocks.h"

#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

#include "worker/formats/value_tree.h"

enum { STEP_BYTES = 64 * 1024, RAW_DEFLATE = -15, CRC_BYTES = 4 };

static bool copy_block(ht_string block, size_t limit, buffer *out) {
    (void)limit;
    buffer_append(out, block.data, block.length);
    return true;
}

static bool inflate_block(ht_string block, size_t limit, buffer *out) {
    z_stream stream = {.next_in = (Bytef *)block.data, .avail_in = (uInt)block.length};
    int status = inflateInit2(&stream, RAW_DEFLATE);
    while (status == Z_OK && out->length <= limit) {
        stream.next_out = (Bytef *)buffer_reserve(out, STEP_BYTES);
        if (!stream.next_out) {
            break;
        }
        stream.avail_out = STEP_BYTES;
        status = inflate(&stream, Z_NO_FLUSH);
        out->length += STEP_BYTES - stream.avail_out;
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END;
}

/* The block ends with the CRC-32 of its bytes, big-endian. */
static bool unsnap_block(ht_string block, size_t limit, buffer *out) {
    if (block.length < CRC_BYTES) {
        return false;
    }
    const size_t packed = block.length - CRC_BYTES;
    size_t length;
    if (snappy_uncompressed_length(block.data, packed, &length) != SNAPPY_OK || length > limit) {
        return false;
    }
    char *room = buffer_reserve(out, length);
    if (!room || snappy_uncompress(block.data, packed, room, &length) != SNAPPY_OK) {
        return false;
    }
    out->length += length;
    uLong stated = 0;
    for (size_t i = packed; i < block.length; i++) {
        stated = stated << 8U | (unsigned char)block.data[i];
    }
    return stated == crc32_z(0, (const Bytef *)room, length);
}

static bool unzstd_block(ht_string block, size_t limit, buffer *out) {
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context) {
        out->failed = true;
        return false;
    }
    ZSTD_inBuffer input = {block.data, block.length, 0};
    bool complete = false;
    while (!complete && out->length <= limit) {
        ZSTD_outBuffer output = {buffer_reserve(out, STEP_BYTES), STEP_BYTES, 0};
        if (!output.dst) {
            break;
        }
        const size_t wanted = ZSTD_decompressStream(context, &output, &input);
        const bool starved = wanted && input.pos == input.size && output.pos < output.size;
        if (ZSTD_isError(wanted) || starved) {
            break;
        }
        out->length += output.pos;
        complete = !wanted && input.pos == input.size;
    }
    ZSTD_freeDCtx(context);
    return complete;
}

block_codec block_codec_named(ht_string name) {
    static const struct {
        const char *name;
        block_codec codec;
    } codecs[] = {
        {"null", copy_block}, {"deflate", inflate_block}, {"snappy", unsnap_block}, {"zstandard", unzstd_block}};
    for (size_t i = 0; i < sizeof codecs / sizeof *codecs; i++) {
        if (strings_equal(name, string_of(codecs[i].name))) {
            return codecs[i].codec;
        }
    }
    return NULL;
}
