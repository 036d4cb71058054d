/* How a call to the registry went. */
#ifndef WORKER_FORMATS_REGISTRY_STATUS_H
#define WORKER_FORMATS_REGISTRY_STATUS_H

typedef enum {
    REGISTRY_OK,
    REGISTRY_UNAVAILABLE, /* An outage: try again later. */
    REGISTRY_REFUSED,     /* A wrong URL, password or certificate, or a schema that it will not take. */
} registry_status;

#endif
