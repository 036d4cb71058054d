#include "worker/base/waker.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

bool waker_open(thread_waker *waker, failure *error) {
    waker->woken = false;
    waker->descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (waker->descriptor < 0) {
        return fail(error, "cannot open a descriptor: %s", strerror(errno));
    }
    return true;
}

void waker_close(thread_waker *waker) {
    if (waker->descriptor >= 0) {
        close(waker->descriptor);
    }
}

void waker_wake(thread_waker *waker) {
    if (!atomic_exchange(&waker->woken, true)) {
        eventfd_write(waker->descriptor, 1);
    }
}

void waker_clear(thread_waker *waker) {
    if (eventfd_read(waker->descriptor, &(eventfd_t){0}) == 0) {
        atomic_exchange(&waker->woken, false);
    }
}

bool waker_wait(thread_waker *waker, int other, double seconds) {
    struct pollfd watched[] = {{.fd = waker->descriptor, .events = POLLIN}, {.fd = other, .events = POLLIN}};
    poll(watched, 2, seconds < 0 ? -1 : (int)ceil(seconds * 1000));
    if (watched[0].revents) {
        waker_clear(waker);
    }
    return watched[1].revents != 0;
}
