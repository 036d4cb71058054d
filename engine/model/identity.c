/* NAME@HASH. Users pin models by it, so what goes into the hash, and in which form, must never change. */
#include "engine/base/error.h"
#include "engine/model/model.h"

#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 1 << 16, GMAC_BYTES = 16 };

typedef int (*block_consumer)(void *context, const unsigned char *block, int length);

static bool read_blocks(const ht_file *file, block_consumer consume, void *context, ht_error *error) {
    unsigned char block[BLOCK_BYTES];
    for (uint64_t done = 0; done < file->size; done += sizeof block) {
        size_t length = file->size - done < sizeof block ? file->size - done : sizeof block;
        if (!ht_file_read(file, done, block, length, error)) {
            return false;
        }
        if (!consume(context, block, (int)length)) {
            return ht_fail_memory(error);
        }
    }
    return true;
}

static int add_to_hash(void *hash, const unsigned char *block, int length) {
    return EVP_DigestUpdate(hash, block, (size_t)length);
}

static int add_to_gmac(void *gmac, const unsigned char *block, int length) {
    int written = 0;
    return EVP_EncryptUpdate(gmac, NULL, &written, block, length);
}

static bool hash_gmac(EVP_MD_CTX *hash, EVP_CIPHER_CTX *gmac, const ht_file *file, ht_error *error) {
    static const unsigned char ZEROS[GMAC_BYTES] = {0};
    if (!gmac || !EVP_EncryptInit_ex(gmac, EVP_aes_128_gcm(), NULL, ZEROS, ZEROS)) {
        return ht_fail(error, HT_ERROR_MEMORY, "OpenSSL could not start a GMAC");
    }
    if (!read_blocks(file, add_to_gmac, gmac, error)) {
        return false;
    }
    unsigned char tag[GMAC_BYTES];
    int written = 0;
    if (!EVP_EncryptFinal_ex(gmac, tag, &written) ||
        !EVP_CIPHER_CTX_ctrl(gmac, EVP_CTRL_GCM_GET_TAG, sizeof tag, tag) || !EVP_DigestUpdate(hash, tag, sizeof tag)) {
        return ht_fail_memory(error);
    }
    return true;
}

/* Without SHA instructions, a SHA-256 of XLM-R's gigabyte would be most of its start. So weights go in as a much faster
 * checksum, their GMAC under a zero key. BERT's go in whole, as they did in release 0.1.0. */
static bool hash_weights(EVP_MD_CTX *hash, const ht_model *model, const ht_file *file, ht_error *error) {
    if (strcmp(model->encoder.family->model_type, "bert") == 0) {
        return read_blocks(file, add_to_hash, hash, error);
    }
    EVP_CIPHER_CTX *gmac = EVP_CIPHER_CTX_new();
    bool hashed = hash_gmac(hash, gmac, file, error);
    EVP_CIPHER_CTX_free(gmac);
    return hashed;
}

/* Without carriage returns, which Git adds on some systems. */
static bool hash_lines(EVP_MD_CTX *hash, const char *text, size_t length) {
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

static bool hash_added_token(EVP_MD_CTX *hash, const ht_added_token *token) {
    json_t *fields = json_pack("[isbbbb]", token->id, token->content, token->normalized, token->single_word,
                               token->takes_space_before, token->takes_space_after);
    bool hashed = hash_json(hash, fields);
    json_decref(fields);
    return hashed;
}

static bool hash_wordpiece_options(EVP_MD_CTX *hash, const ht_tokenizer *tokenizer) {
    const ht_tokenizer_options *options = &tokenizer->splitter.options;
    const uint8_t flags[] = {options->lower_case, options->strip_accents, options->split_cjk, options->keep_controls};
    /* Release 0.1.0 had only the first three, and no added tokens. */
    if (!EVP_DigestUpdate(hash, flags, options->keep_controls ? sizeof flags : sizeof flags - 1)) {
        return false;
    }
    for (size_t i = 0; i < tokenizer->added.tokens.count; i++) {
        if (!hash_added_token(hash, &tokenizer->added.tokens.items[i])) {
            return false;
        }
    }
    return true;
}

static bool hash_tokenizer(EVP_MD_CTX *hash, const ht_model *model) {
    if (model->base_tokenizer_sha256) {
        return true; /* That is part of headtail.json. */
    }
    if (!hash_lines(hash, model->tokenizer_text, model->tokenizer_text_length)) {
        return false;
    }
    if (model->tokenizer->kind == HT_TOKENIZER_WORDPIECE) {
        return hash_wordpiece_options(hash, model->tokenizer);
    }
    const uint8_t spaces[] = {model->tokenizer->space_before_first_word, model->tokenizer->space_after_added_token};
    return EVP_DigestUpdate(hash, spaces, sizeof spaces);
}

/* Without what changes no result. The base's commit only says where a file with a known SHA-256 is. */
static bool hash_description(EVP_MD_CTX *hash, const ht_model *model) {
    json_t *description = model->description ? json_deep_copy(model->description) : json_object();
    json_object_del(description, "name");
    json_object_del(description, "description");
    json_object_del(description, "text_language");
    json_object_del(description, "training");
    json_object_del(json_object_get(description, "base"), "commit");
    bool hashed = hash_json(hash, description);
    json_decref(description);
    return hashed;
}

static bool identify(ht_model *model, EVP_MD_CTX *hash, ht_error *error) {
    if (!hash || !EVP_DigestInit_ex(hash, EVP_sha256(), NULL)) {
        return ht_fail(error, HT_ERROR_MEMORY, "OpenSSL could not start a SHA-256");
    }
    for (size_t i = 0; i < model->weights.count; i++) {
        if (!hash_weights(hash, model, ht_safetensors_file(model->weights.items[i]), error)) {
            return false;
        }
    }
    unsigned char sum[EVP_MAX_MD_SIZE];
    if (!hash_tokenizer(hash, model) || !hash_json(hash, model->config) || !hash_description(hash, model) ||
        !EVP_DigestFinal_ex(hash, sum, NULL)) {
        return ht_fail_memory(error);
    }
    char *id = NULL;
    if (asprintf(&id, "%s@%02x%02x%02x%02x", model->info.name, sum[0], sum[1], sum[2], sum[3]) < 0) {
        return ht_fail_memory(error);
    }
    model->id = id;
    return true;
}

const char *ht_model_id(ht_model *model, ht_error *error) {
    pthread_mutex_lock(&model->id_lock);
    if (!model->id) {
        EVP_MD_CTX *hash = EVP_MD_CTX_new();
        identify(model, hash, error);
        EVP_MD_CTX_free(hash);
    }
    const char *id = model->id;
    pthread_mutex_unlock(&model->id_lock);
    return id;
}
