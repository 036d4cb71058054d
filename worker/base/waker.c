#include "worker/base/waker.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

bool waker_open(waker *bell, failure *error) {
    bell->rung = false;
    bell->descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return bell->descriptor >= 0 || fail(error, "cannot open a descriptor: %s", strerror(errno));
}

void waker_close(waker *bell) {
    if (bell->descriptor >= 0) {
        close(bell->descriptor);
    }
}

void waker_ring(waker *bell) {
    if (!atomic_exchange(&bell->rung, true)) {
        eventfd_write(bell->descriptor, 1);
    }
}

bool waker_wait(waker *bell, int other, double seconds) {
    struct pollfd watched[] = {{.fd = bell->descriptor, .events = POLLIN}, {.fd = other, .events = POLLIN}};
    poll(watched, 2, seconds < 0 ? -1 : (int)ceil(seconds * 1000));
    if (watched[0].revents) {
        eventfd_t rings;
        eventfd_read(bell->descriptor, &rings);
        atomic_exchange(&bell->rung, false);
    }
    return watched[1].revents != 0;
}
