#include "worker/models/digest.h"

#include <errno.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>

static bool digest_stream(FILE *file, EVP_MD_CTX *state, digest *out) {
    unsigned char block[1 << 16], sum[DIGEST_DIGITS / 2];
    bool ok = EVP_DigestInit_ex(state, EVP_sha256(), NULL);
    while (ok && !feof(file)) {
        const size_t length = fread(block, 1, sizeof block, file);
        ok = !ferror(file) && EVP_DigestUpdate(state, block, length);
    }
    ok = ok && EVP_DigestFinal_ex(state, sum, NULL);
    for (size_t i = 0; ok && i < sizeof sum; i++) {
        snprintf(out->text + 2 * i, 3, "%02x", sum[i]);
    }
    return ok;
}

bool digest_file(const char *path, digest *out, failure *error) {
    FILE *file = fopen(path, "rbe");
    EVP_MD_CTX *state = file ? EVP_MD_CTX_new() : NULL;
    const bool ok = state && digest_stream(file, state, out);
    if (!ok) {
        fail(error, "cannot read %s: %s", path, strerror(errno));
    }
    EVP_MD_CTX_free(state);
    if (file) {
        fclose(file);
    }
    return ok;
}

size_t digest_digits(const char *text) {
    return strspn(text, "0123456789abcdef");
}
