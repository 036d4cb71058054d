#include "worker/base/output.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

bool output_closed(failure *error) {
    error->status = STATUS_DONE;
    error->message[0] = '\0';
    return false;
}

bool output_write_bytes(int descriptor, ht_string bytes, failure *error) {
    for (size_t at = 0; at < bytes.length;) {
        const ssize_t count = write(descriptor, bytes.data + at, bytes.length - at);
        if (count >= 0) {
            at += (size_t)count;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1); /* The parent left it non-blocking. */
        } else if (errno == EPIPE) {
            return output_closed(error);
        } else if (errno != EINTR) {
            return fail(error, "cannot write the output: %s", strerror(errno));
        }
    }
    return true;
}

bool output_write(int descriptor, buffer *text, failure *error) {
    if (text->failed) {
        return fail_memory(error);
    }
    const ht_string bytes = {text->data, text->length};
    buffer_clear(text);
    return output_write_bytes(descriptor, bytes, error);
}

bool output_finish(buffer *text, failure *error) {
    const bool ok = output_write(STDOUT_FILENO, text, error);
    buffer_free(text);
    return ok;
}
