/* A damaged model folder either runs or is refused in one line that names a file of it. An undamaged one runs. */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/json_damage.h"
#include "tests/fuzz/tiny_model.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    char folder[PATH_MAX / 2];
    uint64_t *seed;
    int files_before_damage; /* Negative: no file's bytes are damaged. */
} writer;

/* Damage that the file's own checks cannot see: tensors that are sound, but in the wrong place. */
static void swap_tensors(uint64_t *seed, json_t *header) {
    const char *first = random_key(seed, header);
    const char *second = random_key(seed, header);
    json_t *kept = json_incref(json_object_get(header, first));
    json_object_set(header, first, json_object_get(header, second));
    json_object_set_new(header, second, kept);
}

static void damage_parts(uint64_t *seed, tiny_model *model) {
    tiny_weights *weights = model->base.header && random_between(seed, 0, 3) == 0 ? &model->base : &model->own;
    switch (random_between(seed, 0, 5)) {
    case 0:
        swap_tensors(seed, weights->header);
        break;
    case 1:
        damage_value(seed, weights->header);
        break;
    case 2: /* NaN, or a huge number. */
        memset(weights->data + random_next(seed) % (weights->length - 4), random_between(seed, 0, 1) ? 0xff : 0x7e, 4);
        break;
    default:
        damage_value(seed, model->settings);
    }
}

/* Takes over `bytes`. */
static void write_file(writer *out, const char *name, char *bytes, size_t length) {
    assert_non_null(bytes);
    if (out->files_before_damage-- == 0) {
        size_t place = random_next(out->seed) % (length > 16 && random_between(out->seed, 0, 3) == 0 ? 16 : length);
        bytes[place] = (char)random_next(out->seed);
        length = random_between(out->seed, 0, 2) ? length : place;
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", out->folder, name);
    FILE *file = fopen(path, "wb");
    assert_true(file && fwrite(bytes, 1, length, file) == length && fclose(file) == 0);
    free(bytes);
}

static void write_weights(writer *out, const char *name, const tiny_weights *weights) {
    size_t length = 0;
    char *bytes = tiny_weights_file(weights, &length);
    write_file(out, name, bytes, length);
}

static void write_model(writer *out, const tiny_model *model) {
    write_weights(out, model->base.header ? "adapters.safetensors" : "model.safetensors", &model->own);
    if (model->base.header) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/base", out->folder);
        assert_int_equal(mkdir(path, S_IRWXU), 0);
        write_weights(out, "base/model.safetensors", &model->base);
    }
    if (model->vocabulary) {
        write_file(out, "vocab.txt", strdup(model->vocabulary), strlen(model->vocabulary));
    }
    const char *name = NULL;
    json_t *content = NULL;
    json_object_foreach (model->settings, name, content) {
        char *bytes = json_dumps(content, JSON_ENCODE_ANY);
        write_file(out, name, bytes, strlen(bytes));
    }
}

static ht_error load_and_run(uint64_t *seed, const char *folder) {
    static const char TEXT[] = "a b aa. A κ b a b a b a b aaaaaaaaaaaaaaaa b";
    ht_engine_options options = {.device = random_between(seed, 0, 3) ? "cpu" : "reference", .threads = 1};
    options.precision = random_between(seed, 0, 1) ? HT_PRECISION_AUTO : HT_PRECISION_FP32;
    ht_record record = {
        .parts = &(ht_string){TEXT, strlen(TEXT)}, .part_count = 1, .trace = random_between(seed, 0, 1)};
    ht_error error = {0};
    ht_model *model = ht_model_open(folder, &error);
    ht_engine *engine = model ? ht_engine_new(model, &options, &error) : NULL;
    ht_result *result = engine ? ht_engine_tag(engine, &record, &error) : NULL;
    assert_true((result != NULL) == (error.status == HT_OK));
    for (size_t i = 0; result && i < result->entity_count; i++) {
        ht_entity entity = result->entities[i];
        assert_whole_characters(record.parts[0], (ht_range){entity.byte_start, entity.byte_end});
        assert_true(entity.score >= 0 && entity.score <= 1);
    }
    ht_result_free(result);
    ht_engine_free(engine);
    ht_model_free(model);
    return error;
}

static bool is_one_printable_line(const char *message) {
    while ((unsigned char)*message >= ' ') {
        message++;
    }
    return *message == '\0';
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

/* A round that fails leaves its folder, to be looked at. */
static void one_round(uint64_t *seed) {
    tiny_model *model = tiny_model_new(random_between(seed, 0, TINY_KINDS - 1), seed);
    int damages = random_between(seed, 0, 9) ? random_between(seed, 1, 2) : 0;
    writer out = {.seed = seed, .files_before_damage = -1};
    for (int i = 0; i < damages; i++) {
        if (random_between(seed, 0, 3)) {
            damage_parts(seed, model);
        } else {
            out.files_before_damage = random_between(seed, 0, 4);
        }
    }
    snprintf(out.folder, sizeof out.folder, "%s/fuzz_model.XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    assert_non_null(mkdtemp(out.folder));
    write_model(&out, model);
    tiny_model_free(model);

    ht_error error = load_and_run(seed, out.folder);
    bool explained =
        error.status == HT_ERROR_NUMERIC || (error.status == HT_ERROR_MODEL && strstr(error.message, out.folder));
    if (error.status != HT_OK && (damages == 0 || !explained || !is_one_printable_line(error.message))) {
        fail_msg("%s gave status %d: %s", out.folder, error.status, error.message);
    }
    assert_int_equal(nftw(out.folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS), 0);
}

int main(void) {
    return fuzz_main(one_round, 1500);
}
