/* /metrics, /healthz and /readyz, served from a thread of their own. */
#ifndef WORKER_HTTP_SERVER_H
#define WORKER_HTTP_SERVER_H

#include "worker/base/log.h"
#include "worker/http/settings.h"
#include "worker/metrics/metrics.h"

typedef struct monitor_server monitor_server;

/* Leaves `*out` NULL if there is nothing to serve, or if the default address is taken, as it is for a machine's
 * second worker. The metrics must outlive the server. */
bool monitor_start(monitor_server **out, const monitor_settings *settings, metrics *all, logger *log, failure *error);
void monitor_stop(monitor_server *server);

#endif
