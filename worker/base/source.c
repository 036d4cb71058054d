#include "worker/base/source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "worker/base/unicode.h"

enum { CHUNK = 64 * 1024, GZIP_WINDOW_BITS = 15 + 16 };

typedef struct {
    const char *bytes;
    size_t length;
    int unit;         /* Bytes in a code unit. 0: it is not text. */
    const char *name; /* Of the encoding, for iconv, or of what the file is. */
} signature;

static const signature GZIP = {.bytes = "\x1f\x8b", .length = 2};
static const signature AVRO = {"Obj\1", 4, 0, "an Avro container file"};
static const signature SIGNATURES[] = {
    {UTF8_BOM, 3, 1, "UTF-8"},
    {"\xff\xfe\0\0", 4, 4, "UTF-32LE"},
    {"\0\0\xfe\xff", 4, 4, "UTF-32BE"},
    {"\xff\xfe", 2, 2, "UTF-16LE"},
    {"\xfe\xff", 2, 2, "UTF-16BE"},
    {"PK\3\4", 4, 0, "a zip archive, as .xlsx and .docx files are"},
    {"\x28\xb5\x2f\xfd", 4, 0, "compressed with zstd"},
    {"\3757zXZ", 5, 0, "compressed with xz"},
    {"BZh91AY", 7, 0, "compressed with bzip2"},
    {"\x1f\x8b", 2, 0, "compressed twice"},
    {"\xd0\xcf\x11\xe0", 4, 0, "an old Microsoft Office file"},
    {"PAR1\x15", 5, 0, "a Parquet file"},
    {"%PDF-", 5, 0, "a PDF"},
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
    bool encoding_known, has_bom;
    recoder recode; /* Open unless the file is UTF-8. */
    bool accepts_avro, is_avro;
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
    recoder_close(&in->recode);
    close(in->descriptor);
    buffer_free(&in->stored);
    buffer_free(&in->plain);
    free(in);
}

void source_accept_avro(source *in) {
    in->accepts_avro = true;
}

bool source_is_avro(const source *in) {
    return in->is_avro;
}

bool source_has_bom(const source *in) {
    return in->has_bom;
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
    if (count < 0 && errno == EINTR) {
        return true;
    }
    if (count < 0) {
        return fail(error, "%s", strerror(errno));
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
    if (common == sign->length) {
        return MATCH_YES;
    }
    return complete ? MATCH_NO : MATCH_UNDECIDED;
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
    if (in->at_eof && in->inside_member && !in->inflating) {
        return fail(error, "its gzip data is cut short");
    }
    return true;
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

static bool use_encoding(source *in, const char *name, int unit, failure *error) {
    in->encoding_known = true;
    if (unit > 1 && !recoder_open(&in->recode, name, (size_t)unit)) {
        return fail(error, "it is in %s, which this system's iconv does not know", name);
    }
    return true;
}

static bool refuse(const signature *sign, failure *error) {
    return fail(error, "it is %s; only text is read, plain or gzipped", sign->name);
}

static bool detect_encoding(source *in, failure *error) {
    const match avro = starts_with(&in->plain, &AVRO, in->ended);
    if (avro == MATCH_YES && !in->accepts_avro) {
        return refuse(&AVRO, error);
    }
    if (avro != MATCH_NO) {
        in->is_avro = in->encoding_known = avro == MATCH_YES;
        return true;
    }
    for (size_t i = 0; i < sizeof SIGNATURES / sizeof *SIGNATURES; i++) {
        const signature *sign = &SIGNATURES[i];
        const match found = starts_with(&in->plain, sign, in->ended);
        if (found == MATCH_UNDECIDED) {
            return true;
        }
        if (found == MATCH_YES && !sign->unit) {
            return refuse(sign, error);
        }
        if (found == MATCH_YES) {
            in->has_bom = true;
            buffer_consume(&in->plain, sign->length);
            return use_encoding(in, sign->name, sign->unit, error);
        }
    }
    /* UTF-16 without a BOM shows in the zero halves of its first two characters. */
    const char *first = in->plain.data;
    if (in->plain.length >= 4 && !first[0] != !first[1] && !first[0] == !first[2] && !first[1] == !first[3]) {
        return use_encoding(in, first[0] ? "UTF-16LE" : "UTF-16BE", 2, error);
    }
    return use_encoding(in, "UTF-8", 1, error);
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
    if (!in->inflating && !in->at_eof && !read_chunk(in, error)) {
        return false;
    }
    if (!unpack(in, error)) {
        return false;
    }
    in->ended = in->at_eof && !in->inflating;
    if (!in->encoding_known && !detect_encoding(in, error)) {
        return false;
    }
    const size_t from = out->length;
    if (in->recode.open) {
        const ht_string bytes = {in->plain.data, in->plain.length};
        buffer_consume(&in->plain, recoder_convert(&in->recode, bytes, in->ended, out));
    } else if (in->encoding_known) {
        buffer_append(out, in->plain.data, in->plain.length);
        in->plain.length = 0;
    }
    if (!in->is_avro) {
        unify_line_ends(in, out, from);
    }
    if (out->failed || in->plain.failed) {
        return fail_memory(error);
    }
    return true;
}

bool source_read_all(const char *path, size_t limit, buffer *out, failure *error) {
    source *in = source_open(path, error);
    bool ok = in != NULL;
    while (ok && !in->ended) {
        ok = source_read(in, out, error);
        if (ok && out->length > limit) {
            ok = fail(error, "it is over %zu bytes", limit);
        }
    }
    source_close(in);
    return ok;
}
