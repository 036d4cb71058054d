#include "worker/http/server.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

/* The limit that libmicrohttpd is given is higher, to leave room for those that have been told to go. */
enum { MAX_CLIENTS = 128, CONNECTION_LIMIT = 2 * MAX_CLIENTS, IDLE_SECONDS = 10 };

typedef struct http_client {
    TAILQ_ENTRY(http_client) link;
    int socket; /* -1 once it has been told to go. */
} http_client;

/* Only the daemon's thread touches the clients. */
struct monitor_server {
    metrics *metrics;
    TAILQ_HEAD(, http_client) clients; /* Oldest first. Each is closed after its first request, so they are all idle. */
    int client_count;
    struct MHD_Daemon *daemon;
};

static unsigned route(metrics *all, const char *method, const char *path, buffer *body) {
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0) {
        buffer_print(body, "only GET and HEAD are served\n");
        return MHD_HTTP_METHOD_NOT_ALLOWED;
    }
    if (strcmp(path, "/metrics") == 0) {
        metrics_render(all, body);
        return MHD_HTTP_OK;
    }
    const bool readiness = strcmp(path, "/readyz") == 0;
    if (!readiness && strcmp(path, "/healthz") != 0) {
        buffer_print(body, "try /metrics, /healthz or /readyz\n");
        return MHD_HTTP_NOT_FOUND;
    }
    const char *problem = metrics_health_problem(all);
    if (!problem && readiness && !metrics_get(all, GAUGE_READY)) {
        problem = "not a member of the consumer group";
    }
    buffer_printf(body, "%s\n", problem ? problem : "ok");
    return problem ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK;
}

static void unlist(monitor_server *server, http_client *client) {
    TAILQ_REMOVE(&server->clients, client, link);
    server->client_count--;
    client->socket = -1;
}

/* At its limit libmicrohttpd accepts nobody, and a probe would wait until idle clients time out. So each new client
 * past MAX_CLIENTS takes the place of the oldest. */
static void track_client(void *context, struct MHD_Connection *connection, void **tracked,
                         enum MHD_ConnectionNotificationCode event) {
    monitor_server *server = context;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        http_client *client = *tracked;
        if (client && client->socket >= 0) {
            unlist(server, client);
        }
        free(client);
        return;
    }
    if (server->client_count == MAX_CLIENTS) {
        http_client *oldest = TAILQ_FIRST(&server->clients);
        shutdown(oldest->socket, SHUT_RD);
        unlist(server, oldest);
    }
    http_client *client = *tracked = malloc(sizeof *client);
    if (client) {
        client->socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        TAILQ_INSERT_TAIL(&server->clients, client, link);
        server->client_count++;
    }
}

/* The answer is queued before the request has been read to its end, so libmicrohttpd then closes the connection. */
static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path, const char *method,
                              const char *version, const char *upload, size_t *upload_size, void **request) {
    (void)version, (void)upload, (void)upload_size, (void)request;
    const monitor_server *server = context;
    buffer body = {0};
    const unsigned status = route(server->metrics, method, path, &body);
    struct MHD_Response *response =
        body.failed ? NULL : MHD_create_response_from_buffer(body.length, body.data, MHD_RESPMEM_MUST_COPY);
    buffer_free(&body);
    if (!response) {
        return MHD_NO;
    }
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8");
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED) {
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    }
    const enum MHD_Result queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

/* The socket is opened here because libmicrohttpd does not tell why it could not. -1: see `reason`. */
static int open_listener(const monitor_settings *settings, const char **reason) {
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_PASSIVE | AI_NUMERICSERV};
    struct addrinfo *found;
    const int status = getaddrinfo(*settings->host ? settings->host : NULL, settings->port, &hints, &found);
    if (status) {
        *reason = gai_strerror(status);
        return -1;
    }
    int listener = -1;
    for (const struct addrinfo *address = found; address && listener < 0; address = address->ai_next) {
        listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
        if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
            bind(listener, address->ai_addr, address->ai_addrlen) || listen(listener, SOMAXCONN)) {
            *reason = strerror(errno);
            if (listener >= 0) {
                close(listener);
            }
            listener = -1;
        }
    }
    freeaddrinfo(found);
    return listener;
}

static void announce(int listener, logger *log) {
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST], port[NI_MAXSERV];
    if (!getsockname(listener, (struct sockaddr *)&address, &size) &&
        !getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                     NI_NUMERICHOST | NI_NUMERICSERV)) {
        const bool brackets = address.ss_family == AF_INET6;
        log_info(log, "metrics are at http://%s%s%s:%s/metrics", brackets ? "[" : "", host, brackets ? "]" : "", port);
    }
}

bool monitor_start(monitor_server **out, const monitor_settings *settings, metrics *all, logger *log, failure *error) {
    *out = NULL;
    if (!*settings->listen) {
        return true;
    }
    const char *reason = "it has no address";
    const int listener = open_listener(settings, &reason);
    if (listener < 0 && settings->chosen) {
        return fail(error, "cannot listen on %s: %s. Change http.listen", settings->listen, reason);
    }
    if (listener < 0) {
        log_warning(log, "cannot listen on %s: %s. Going on without metrics and probes; set http.listen to have them",
                    settings->listen, reason);
        return true;
    }
    monitor_server *server = calloc(1, sizeof *server);
    if (server) {
        server->metrics = all;
        TAILQ_INIT(&server->clients);
        server->daemon = MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, server,
                                          MHD_OPTION_NOTIFY_CONNECTION, track_client, server, MHD_OPTION_LISTEN_SOCKET,
                                          listener, MHD_OPTION_CONNECTION_LIMIT, (unsigned)CONNECTION_LIMIT,
                                          MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    }
    if (!server || !server->daemon) {
        close(listener);
        free(server);
        return fail(error, "cannot start the HTTP server on %s (http.listen)", settings->listen);
    }
    announce(listener, log);
    *out = server;
    return true;
}

void monitor_stop(monitor_server *server) {
    if (server) {
        MHD_stop_daemon(server->daemon);
        free(server);
    }
}
