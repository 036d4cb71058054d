#include "worker/cli/topic_json.h"

#include "worker/formats/registry/blocking.h"

bool topic_json_convert(schema_registry *registry, record_converter *converter, const record_message *message,
                        converted_record *out, failure *error) {
    record_status status;
    while ((status = convert_to_json(converter, message, out)) == RECORD_WAITING) {
        if (!schemas_await(registry, error)) {
            return false;
        }
    }
    if (status == RECORD_NO_MEMORY) {
        return fail_memory(error);
    }
    if (status != RECORD_READY) {
        out->bytes = (ht_string){0};
    }
    return true;
}
