#include "worker/kafka/session/budgets.h"

#include <ctype.h>
#include <sys/param.h>

#include "worker/kafka/client/settings.h"

enum { KIB = 1 << 10, MIB = 1 << 20, DEFAULT_MEMORY = 512 * MIB, PREFETCH_PART = 6 };

static size_t clamp(size_t value, size_t least, size_t most) {
    return MAX(least, MIN(value, most));
}

worker_budgets budgets_choose(const ht_engine_info *engine, size_t max_memory, size_t available, logger *log) {
    enum { BYTES_PER_PIECE = 5, BATCHES_AHEAD = 4, GPU_SLOTS = 2 };
    /* The rest is for the Kafka clients, the allocator's waste and errors of the estimates. */
    const size_t usable = MAX(available / 10 * 9, (size_t)LEAST_MEMORY);
    if (max_memory > usable) {
        log_warning(log, "kafka.max_memory is more than the memory limit leaves. Using %zu MiB", usable / MIB);
    }
    const size_t total = MIN(max_memory ? max_memory : DEFAULT_MEMORY, usable);
    worker_budgets budgets = {.prefetch = total / PREFETCH_PART};
    budgets.in_flight = total - budgets.prefetch;
    budgets.one_record = max_memory ? budgets.in_flight : usable - budgets.prefetch;

    const size_t batches = (size_t)(engine->gpu ? GPU_SLOTS : engine->threads) * BATCHES_AHEAD;
    budgets.text = clamp(batches * (size_t)engine->batch_pieces * BYTES_PER_PIECE, 8 * KIB, 8 * MIB);
    budgets.records = clamp(32 * budgets.text, 4 * MIB, 32 * MIB);
    budgets.partition_prefetch = clamp(4 * budgets.text, 128 * KIB, MIN(4 * (size_t)MIB, budgets.prefetch / 8));
    return budgets;
}

/* The costs are measured peaks. A value's format is not known yet, so it counts the bytes that can begin a value or a
 * text in any of them: separators, quotes, tags, and Avro's small numbers and lengths. */
size_t budgets_estimate_scratch(ht_string value) {
    enum { PER_BYTE = 4, PER_VALUE = 32, PER_TEXT = 112, PER_PUNCTUATION = 24, SMALL_VALUE = 4 * KIB };
    size_t scratch = PER_BYTE * value.length;
    if (value.length < SMALL_VALUE) {
        return scratch;
    }
    for (size_t i = 0; i < value.length; i++) {
        const unsigned char byte = (unsigned char)value.data[i];
        if (byte == '"' && i + 1 < value.length && value.data[i + 1] == '"') {
            i++; /* An empty string is no text. */
        } else if (byte == '"') {
            scratch += PER_TEXT / 2;
        } else if (byte == 0 || byte == ',' || byte == '[' || byte == '{') {
            scratch += PER_VALUE;
        } else if (byte < ' ' || byte == '<') {
            scratch += PER_VALUE + PER_TEXT;
        } else if (ispunct(byte)) {
            scratch += PER_PUNCTUATION;
        }
    }
    return scratch;
}
