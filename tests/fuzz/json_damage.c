#include "tests/fuzz/json_damage.h"

#include "tests/unit/test.h"

static json_t *odd_value(uint64_t *seed, const json_t *old) {
    static const char *const VALUES[] = {"0",
                                         "1",
                                         "-1",
                                         "2",
                                         "3",
                                         "65536",
                                         "2147483648",
                                         "4294967304",
                                         "4611686018427387904",
                                         "0.5",
                                         "1e300",
                                         "null",
                                         "true",
                                         "[]",
                                         "[0]",
                                         "[1,1,1]",
                                         "{}",
                                         "\"\"",
                                         "\"I8\"",
                                         "\"F32\"",
                                         "\"F64\"",
                                         "\"hit\"",
                                         "\"htlinker\"",
                                         "\"A\"",
                                         "\"%s\\n\\u001b\""};
    if (json_is_integer(old) && random_between(seed, 0, 1)) {
        return json_integer(json_integer_value(old) / random_between(seed, 1, 2) + random_between(seed, -1, 4));
    }
    return json_loads(VALUES[random_next(seed) % (sizeof VALUES / sizeof *VALUES)], JSON_DECODE_ANY, NULL);
}

const char *random_key(uint64_t *seed, json_t *object) {
    void *member = json_object_iter(object);
    for (size_t skip = random_next(seed) % json_object_size(object); skip > 0; skip--) {
        member = json_object_iter_next(object, member);
    }
    return json_object_iter_key(member);
}

bool damage_value(uint64_t *seed, json_t *parent) {
    if (json_object_size(parent) + json_array_size(parent) == 0) {
        return false;
    }
    const char *key = json_is_object(parent) ? random_key(seed, parent) : NULL;
    size_t index = key ? 0 : random_next(seed) % json_array_size(parent);
    json_t *child = key ? json_object_get(parent, key) : json_array_get(parent, index);
    if (random_between(seed, 0, 7) && damage_value(seed, child)) {
        return true;
    }
    int action = random_between(seed, 0, 4);
    if (action == 0) {
        return (key ? json_object_del(parent, key) : json_array_remove(parent, index)) == 0;
    }
    json_t *value = action == 1 && !key ? json_deep_copy(child) : odd_value(seed, child);
    return (key           ? json_object_set_new(parent, key, value)
            : action == 1 ? json_array_append_new(parent, value)
                          : json_array_set_new(parent, index, value)) == 0;
}
