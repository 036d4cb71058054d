/* NAME@HASH. Users pin models by it, so what goes into the hash, and in which form, must never change. */
#include "engine/base/error.h"
#include "engine/model/model.h"

#include <openssl/evp.h>
#include <stdlib.h>

enum { BLOCK_BYTES = 1 << 16 };

static bool hash_weights(EVP_MD_CTX *hash, const ht_file *file, ht_error *error) {
    char block[BLOCK_BYTES];
    for (uint64_t done = 0; done < file->size; done += sizeof block) {
        size_t length = file->size - done < sizeof block ? file->size - done : sizeof block;
        if (!ht_file_read(file, done, block, length, error)) {
            return false;
        }
        if (!EVP_DigestUpdate(hash, block, length)) {
            return ht_fail_memory(error);
        }
    }
    return true;
}

/* Without carriage returns, which Git adds on some systems. */
static bool hash_vocabulary(EVP_MD_CTX *hash, const char *text, size_t length) {
    size_t start = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '\r') {
            if (!EVP_DigestUpdate(hash, text + start, i - start)) {
                return false;
            }
            start = i + 1;
        }
    }
    return EVP_DigestUpdate(hash, text + start, length - start);
}

static int hash_text(const char *text, size_t length, void *hash) {
    return EVP_DigestUpdate(hash, text, length) ? 0 : -1;
}

/* Nine digits, because versions of jansson print a double's last ones differently. */
static bool hash_json(EVP_MD_CTX *hash, const json_t *value) {
    return json_dump_callback(value, hash_text, hash, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(9)) == 0;
}

static bool hash_settings(EVP_MD_CTX *hash, const ht_model *model) {
    json_t *description = model->description ? json_copy(model->description) : json_object();
    json_object_del(description, "name");
    json_object_del(description, "description");
    json_object_del(description, "training");
    const uint8_t casing[] = {model->spelling.lower_case, model->spelling.strip_accents, model->spelling.split_cjk};
    bool hashed = hash_vocabulary(hash, model->vocabulary, model->vocabulary_length) &&
                  EVP_DigestUpdate(hash, casing, sizeof casing) && hash_json(hash, model->config) &&
                  hash_json(hash, description);
    json_decref(description);
    return hashed;
}

static bool identify(ht_model *model, EVP_MD_CTX *hash, ht_error *error) {
    if (!hash || !EVP_DigestInit_ex(hash, EVP_sha256(), NULL)) {
        return ht_fail(error, HT_ERROR_MEMORY, "OpenSSL could not start a SHA-256");
    }
    if (!hash_weights(hash, ht_safetensors_file(model->weights), error)) {
        return false;
    }
    unsigned char sum[EVP_MAX_MD_SIZE];
    char *id = NULL;
    if (!hash_settings(hash, model) || !EVP_DigestFinal_ex(hash, sum, NULL) ||
        asprintf(&id, "%s@%02x%02x%02x%02x", model->info.name, sum[0], sum[1], sum[2], sum[3]) < 0) {
        return ht_fail_memory(error);
    }
    model->id = id;
    return true;
}

const char *ht_model_id(ht_model *model, ht_error *error) {
    if (!model->id) {
        EVP_MD_CTX *hash = EVP_MD_CTX_new();
        identify(model, hash, error);
        EVP_MD_CTX_free(hash);
    }
    return model->id;
}
