#include "worker/base/output.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

bool output_closed(failure *error) {
    error->status = STATUS_DONE;
    error->message[0] = '\0';
    return false;
}

bool output_write(int descriptor, buffer *text, failure *error) {
    if (text->failed) {
        return fail_memory(error);
    }
    const size_t length = text->length;
    buffer_clear(text);
    for (size_t at = 0; at < length;) {
        const ssize_t count = write(descriptor, text->data + at, length - at);
        if (count >= 0) {
            at += (size_t)count;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1); /* The parent left it non-blocking. */
        } else if (errno != EINTR) {
            return errno == EPIPE ? output_closed(error) : fail(error, "cannot write the output: %s", strerror(errno));
        }
    }
    return true;
}

bool output_finish(buffer *text, failure *error) {
    const bool ok = output_write(STDOUT_FILENO, text, error);
    buffer_free(text);
    return ok;
}
