#include "worker/files/source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>
#include <utf8proc.h>
#include <zlib.h>

enum { CHUNK = 64 * 1024, GZIP_WINDOW_BITS = 15 + 16 };

typedef struct {
    const char *bytes;
    size_t length;
    int unit; /* Bytes in a code unit. */
    bool big_endian;
    const char *refused; /* What it is, if it is not text. */
} signature;

static const signature GZIP = {.bytes = "\x1f\x8b", .length = 2};
static const signature SIGNATURES[] = {
    {"\xef\xbb\xbf", 3, 1, false, NULL},
    {"\xff\xfe\0\0", 4, 4, false, NULL},
    {"\0\0\xfe\xff", 4, 4, true, NULL},
    {"\xff\xfe", 2, 2, false, NULL},
    {"\xfe\xff", 2, 2, true, NULL},
    {"PK\3\4", 4, 0, false, "a zip archive"},
    {"\x28\xb5\x2f\xfd", 4, 0, false, "compressed with zstd"},
    {"\3757zXZ", 5, 0, false, "compressed with xz"},
    {"BZh91AY", 7, 0, false, "compressed with bzip2"},
    {"\x1f\x8b", 2, 0, false, "compressed twice"},
    {"Obj\1", 4, 0, false, "an Avro container file"},
    {"PAR1\x15", 5, 0, false, "a Parquet file"},
    {"%PDF-", 5, 0, false, "a PDF"},
};

struct source {
    int descriptor;
    uint64_t bytes_read;
    buffer stored; /* Read, and not yet inflated. */
    buffer plain;  /* Inflated, and not yet decoded. */
    enum { PACKING_UNKNOWN, PACKING_NONE, PACKING_GZIP } packing;
    z_stream gzip;
    bool inside_member; /* Of a gzip file, which may hold several. */
    bool inflating;     /* zlib has more to give without another read. */
    int unit;           /* 0 until the encoding is known. */
    bool big_endian;
    bool after_cr, at_eof, ended;
};

source *source_open(const char *path, failure *error) {
    const int descriptor =
        strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        fail(error, "%s", strerror(errno));
        return NULL;
    }
    source *in = calloc(1, sizeof *in);
    if (!in) {
        close(descriptor);
        fail_memory(error);
        return NULL;
    }
    in->descriptor = descriptor;
    return in;
}

void source_close(source *in) {
    if (!in) {
        return;
    }
    if (in->packing == PACKING_GZIP) {
        inflateEnd(&in->gzip);
    }
    close(in->descriptor);
    buffer_free(&in->stored);
    buffer_free(&in->plain);
    free(in);
}

static bool is_readable(int descriptor, int timeout) {
    struct pollfd watch = {.fd = descriptor, .events = POLLIN};
    return poll(&watch, 1, timeout) > 0;
}

bool source_is_ready(const source *in) {
    return in->inflating || in->at_eof || is_readable(in->descriptor, 0);
}

bool source_has_ended(const source *in) {
    return in->ended;
}

int source_descriptor(const source *in) {
    return in->descriptor;
}

uint64_t source_bytes_read(const source *in) {
    return in->bytes_read;
}

static bool read_chunk(source *in, failure *error) {
    char *room = buffer_reserve(&in->stored, CHUNK);
    if (!room) {
        return fail_memory(error);
    }
    const ssize_t count = read(in->descriptor, room, CHUNK);
    if (count < 0 && errno == EAGAIN) {
        is_readable(in->descriptor, -1); /* The parent left the pipe non-blocking. */
        return true;
    }
    if (count < 0) {
        return errno == EINTR || fail(error, "%s", strerror(errno));
    }
    in->stored.length += (size_t)count;
    in->bytes_read += (size_t)count;
    in->at_eof = count == 0;
    return true;
}

typedef enum { MATCH_NO, MATCH_YES, MATCH_UNDECIDED } match;

/* Undecided only while what has come is a start of the signature, so a short first line is never held back. */
static match starts_with(const buffer *bytes, const signature *sign, bool complete) {
    const size_t common = bytes->length < sign->length ? bytes->length : sign->length;
    if (common && memcmp(bytes->data, sign->bytes, common) != 0) {
        return MATCH_NO;
    }
    return common == sign->length ? MATCH_YES : complete ? MATCH_NO : MATCH_UNDECIDED;
}

static bool inflate_chunk(source *in, failure *error) {
    char *room = buffer_reserve(&in->plain, CHUNK);
    if (!room) {
        return fail_memory(error);
    }
    in->gzip.next_in = (Bytef *)in->stored.data;
    in->gzip.avail_in = (uInt)in->stored.length;
    in->gzip.next_out = (Bytef *)room;
    in->gzip.avail_out = CHUNK;
    in->inside_member |= in->stored.length > 0;
    const int status = inflate(&in->gzip, Z_SYNC_FLUSH);
    if (status == Z_STREAM_END) {
        inflateReset(&in->gzip);
        in->inside_member = false;
    } else if (status != Z_OK && status != Z_BUF_ERROR) {
        return fail(error, "its gzip data is damaged (%s)", in->gzip.msg ? in->gzip.msg : zError(status));
    }
    in->plain.length += CHUNK - in->gzip.avail_out;
    buffer_consume(&in->stored, in->stored.length - in->gzip.avail_in);
    in->inflating = in->stored.length > 0 || in->gzip.avail_out == 0;
    return !(in->at_eof && in->inside_member && !in->inflating) || fail(error, "its gzip data is cut short");
}

static bool unpack(source *in, failure *error) {
    if (in->packing == PACKING_UNKNOWN) {
        const match gzip = starts_with(&in->stored, &GZIP, in->at_eof);
        if (gzip == MATCH_UNDECIDED) {
            return true;
        }
        if (gzip == MATCH_YES && inflateInit2(&in->gzip, GZIP_WINDOW_BITS) != Z_OK) {
            return fail_memory(error);
        }
        in->packing = gzip == MATCH_YES ? PACKING_GZIP : PACKING_NONE;
    }
    if (in->packing == PACKING_GZIP) {
        return inflate_chunk(in, error);
    }
    buffer_append(&in->plain, in->stored.data, in->stored.length);
    in->stored.length = 0;
    return true;
}

static bool detect_encoding(source *in, failure *error) {
    for (size_t i = 0; i < sizeof SIGNATURES / sizeof *SIGNATURES; i++) {
        const signature *sign = &SIGNATURES[i];
        const match found = starts_with(&in->plain, sign, in->ended);
        if (found == MATCH_UNDECIDED) {
            return true;
        }
        if (found == MATCH_YES && sign->refused) {
            return fail(error, "it is %s; only text is read, plain or gzipped", sign->refused);
        }
        if (found == MATCH_YES) {
            in->unit = sign->unit;
            in->big_endian = sign->big_endian;
            buffer_consume(&in->plain, sign->length);
            return true;
        }
    }
    /* UTF-16 without a BOM shows in the zero halves of its first two characters. */
    const char *first = in->plain.data;
    const bool halves =
        in->plain.length >= 4 && !first[0] != !first[1] && !first[0] == !first[2] && !first[1] == !first[3];
    in->unit = halves ? 2 : 1;
    in->big_endian = halves && !first[0];
    return true;
}

static uint32_t unit_at(const source *in, size_t at) {
    uint32_t value = 0;
    for (int i = 0; i < in->unit; i++) {
        value = value << 8U | (unsigned char)in->plain.data[at + (in->big_endian ? i : in->unit - 1 - i)];
    }
    return value;
}

/* Returns how many bytes it took: a character that is cut by the end of the chunk waits for the next. */
static size_t decode_wide(const source *in, buffer *out) {
    const size_t length = in->plain.length, unit = (size_t)in->unit;
    size_t at = 0;
    for (; at + unit <= length; at += unit) {
        uint32_t code = unit_at(in, at);
        if (code >= 0xD800 && code < 0xDC00) {
            const bool has_next = at + 2 * unit <= length;
            if (!has_next && !in->ended) {
                break;
            }
            const uint32_t low = has_next ? unit_at(in, at + unit) : 0;
            if (low >= 0xDC00 && low < 0xE000) {
                code = 0x10000 + ((code - 0xD800) << 10U) + (low - 0xDC00);
                at += unit;
            }
        }
        utf8proc_uint8_t bytes[4] = {0xFF};
        const bool valid = code <= 0x10FFFF && utf8proc_codepoint_valid((utf8proc_int32_t)code);
        buffer_append(out, bytes, valid ? (size_t)utf8proc_encode_char((utf8proc_int32_t)code, bytes) : 1);
    }
    if (in->ended && at < length) {
        buffer_put(out, '\xff');
    }
    return at;
}

static void unify_line_ends(source *in, buffer *out, size_t from) {
    if (from == out->length || (!in->after_cr && !memchr(out->data + from, '\r', out->length - from))) {
        return;
    }
    size_t kept = from;
    for (size_t at = from; at < out->length; at++) {
        const char byte = out->data[at];
        if (byte != '\n' || !in->after_cr) {
            out->data[kept++] = byte == '\r' ? '\n' : byte;
        }
        in->after_cr = byte == '\r';
    }
    out->length = kept;
}

bool source_read(source *in, buffer *out, failure *error) {
    if ((!in->inflating && !in->at_eof && !read_chunk(in, error)) || !unpack(in, error)) {
        return false;
    }
    in->ended = in->at_eof && !in->inflating;
    if (!in->unit && !detect_encoding(in, error)) {
        return false;
    }
    const size_t from = out->length;
    if (in->unit == 1) {
        buffer_append(out, in->plain.data, in->plain.length);
        in->plain.length = 0;
    } else if (in->unit) {
        buffer_consume(&in->plain, decode_wide(in, out));
    }
    unify_line_ends(in, out, from);
    return !(out->failed || in->plain.failed) || fail_memory(error);
}

bool source_read_all(const char *path, size_t limit, buffer *out, failure *error) {
    source *in = source_open(path, error);
    bool ok = in != NULL;
    while (ok && !in->ended) {
        ok = source_read(in, out, error) && (out->length <= limit || fail(error, "it is over %zu bytes", limit));
    }
    source_close(in);
    return ok;
}
