/*
 * metrics.c - /metrics and the health checks, through evhttp on the broker's loop.
 *
 * evhttp has no limits by default. Here a connection gets one small request and a deadline, and a
 * new connection past the limit replaces the oldest, so idle ones cannot lock a health check out.
 */
#include "broker/daemon/metrics.h"

#include "broker/daemon/exposition.h"
#include "broker/net/health.h"

#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <stdlib.h>
#include <sys/socket.h>

enum {
    MAX_REQUEST = 8192,
    MAX_CONNECTIONS = 32,
    CONNECTION_SECONDS = 5,
};

struct slot {
    struct evhttp_connection *connection; /* NULL while the slot is free. */
    struct event *deadline;
    uint64_t serial; /* Lower is older. A free slot has 0. */
};

struct metrics {
    struct evhttp *http;
    const struct broker *broker;
    const struct backplane *backplane; /* This may be NULL. */
    bool has_discarded_sessions;
    struct bufferevent *accepted; /* A reference to the new connection, until it has a slot. */
    struct event *after_accept;
    uint64_t last_serial;
    struct slot slots[MAX_CONNECTIONS];
};

/* Send the request's output buffer as the reply. */
static void send_reply(struct evhttp_request *request, int status, const char *content_type)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", content_type);
    evhttp_add_header(headers, "Connection", "close");
    if (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD)
        evbuffer_drain(evhttp_request_get_output_buffer(request), SIZE_MAX);
    evhttp_send_reply(request, status, NULL, NULL);
}

static void send_text_reply(struct evhttp_request *request, int status, const char *line)
{
    evbuffer_add_printf(evhttp_request_get_output_buffer(request), "%s\n", line);
    send_reply(request, status, "text/plain; charset=utf-8");
}

static void on_metrics(struct evhttp_request *request, void *context)
{
    const struct metrics *metrics = context;
    exposition_write(evhttp_request_get_output_buffer(request), metrics->broker, metrics->backplane,
                     metrics->has_discarded_sessions);
    send_reply(request, HTTP_OK, EXPOSITION_CONTENT_TYPE);
}

/* `problem` is NULL if the check passes. */
static void send_check_reply(struct evhttp_request *request, const char *problem)
{
    send_text_reply(request, problem != NULL ? HTTP_SERVUNAVAIL : HTTP_OK,
                    problem != NULL ? problem : "ok");
}

static void on_healthz(struct evhttp_request *request, void *context)
{
    const struct metrics *metrics = context;
    send_check_reply(request, health_find_problem(metrics->broker));
}

static void on_readyz(struct evhttp_request *request, void *context)
{
    const struct metrics *metrics = context;
    send_check_reply(request, broker_stats(metrics->broker).is_draining
                                  ? "the broker is draining"
                                  : health_find_problem(metrics->broker));
}

/* Restarting the broker would mend neither its disk nor its back plane, so this always passes. */
static void on_livez(struct evhttp_request *request, void *context)
{
    (void)context;
    send_check_reply(request, NULL);
}

static void on_other_path(struct evhttp_request *request, void *context)
{
    (void)context;
    send_text_reply(request, HTTP_NOTFOUND, "crierd serves /metrics, /healthz, /readyz and /livez");
}

/*
 * evhttp buffers an endless chunk header without limit, and also all input that arrives while it
 * writes a reply. A read watermark would not help: libevent spins on a buffer that stays full.
 */
static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change,
                     void *connection)
{
    (void)change;
    if (evbuffer_get_length(input) > 2 * MAX_REQUEST)
        shutdown(bufferevent_getfd(connection), SHUT_RDWR);
}

static void on_close(struct evhttp_connection *connection, void *context)
{
    (void)connection;
    struct slot *slot = context;
    evtimer_del(slot->deadline);
    slot->connection = NULL;
    slot->serial = 0;
}

static void close_slot(struct slot *slot)
{
    struct evhttp_connection *connection = slot->connection;
    if (connection == NULL)
        return;
    on_close(connection, slot);
    evhttp_connection_free(connection);
}

static void on_deadline(evutil_socket_t fd, short events, void *slot)
{
    (void)fd, (void)events;
    close_slot(slot);
}

static void assign_slot(struct metrics *metrics, struct evhttp_connection *connection)
{
    struct slot *slot = metrics->slots;
    for (size_t i = 1; i < MAX_CONNECTIONS; i++)
        if (metrics->slots[i].serial < slot->serial)
            slot = &metrics->slots[i];
    close_slot(slot);
    slot->connection = connection;
    slot->serial = ++metrics->last_serial;
    evhttp_connection_set_closecb(connection, on_close, slot);
    evtimer_add(slot->deadline, &(struct timeval){.tv_sec = CONNECTION_SECONDS});
}

static void pause_listener(struct evhttp_bound_socket *socket, void *context)
{
    (void)context;
    evconnlistener_disable(evhttp_bound_socket_get_listener(socket));
}

static void resume_listener(struct evhttp_bound_socket *socket, void *context)
{
    (void)context;
    evconnlistener_enable(evhttp_bound_socket_get_listener(socket));
}

/*
 * libevent 2.1 has no callback for a new HTTP connection. But by now evhttp has made the connection
 * the argument of the bufferevent's callbacks, or has cleared that argument if it failed.
 */
static void on_after_accept(evutil_socket_t fd, short events, void *context)
{
    (void)fd, (void)events;
    struct metrics *metrics = context;
    void *connection;
    bufferevent_getcb(metrics->accepted, NULL, NULL, NULL, &connection);
    bufferevent_decref(metrics->accepted);
    metrics->accepted = NULL;
    if (connection != NULL)
        assign_slot(metrics, connection);
    evhttp_foreach_bound_socket(metrics->http, resume_listener, NULL);
}

/* The listeners pause until on_after_accept(), so each pass of the loop accepts one connection. */
static struct bufferevent *new_bufferevent(struct event_base *loop, void *context)
{
    struct metrics *metrics = context;
    struct bufferevent *socket = bufferevent_socket_new(loop, -1, BEV_OPT_CLOSE_ON_FREE);
    if (socket == NULL)
        return NULL;
    evbuffer_add_cb(bufferevent_get_input(socket), on_input, socket);
    bufferevent_incref(socket);
    metrics->accepted = socket;
    evhttp_foreach_bound_socket(metrics->http, pause_listener, NULL);
    event_active(metrics->after_accept, EV_TIMEOUT, 0);
    return socket;
}

static void on_retry_timer(evutil_socket_t fd, short events, void *listener)
{
    (void)fd, (void)events;
    evconnlistener_enable(listener);
}

/* Pause a listener that is out of descriptors, or it would spin. `context` belongs to evhttp. */
static void on_accept_error(struct evconnlistener *listener, void *context)
{
    (void)context;
    if (event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, on_retry_timer, listener,
                        &(struct timeval){.tv_usec = 100000}) == 0)
        evconnlistener_disable(listener);
}

static bool serve_socket(struct evhttp *http, struct event_base *loop, int fd)
{
    struct evconnlistener *listener =
        evconnlistener_new(loop, NULL, NULL, LEV_OPT_CLOSE_ON_EXEC, 0, fd);
    if (listener == NULL)
        return false;
    evconnlistener_set_error_cb(listener, on_accept_error);
    if (evhttp_bind_listener(http, listener) != NULL)
        return true;
    evconnlistener_free(listener);
    return false;
}

static bool set_up_http(struct metrics *metrics)
{
    struct evhttp *http = metrics->http;
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    evhttp_set_max_headers_size(http, MAX_REQUEST);
    evhttp_set_max_body_size(http, 0);
    evhttp_set_bevcb(http, new_bufferevent, metrics);
    evhttp_set_gencb(http, on_other_path, NULL);
    return evhttp_set_cb(http, "/metrics", on_metrics, metrics) == 0 &&
           evhttp_set_cb(http, "/healthz", on_healthz, metrics) == 0 &&
           evhttp_set_cb(http, "/readyz", on_readyz, metrics) == 0 &&
           evhttp_set_cb(http, "/livez", on_livez, NULL) == 0;
}

static bool create_events(struct metrics *metrics, struct event_base *loop)
{
    for (struct slot *slot = metrics->slots; slot < metrics->slots + MAX_CONNECTIONS; slot++) {
        slot->deadline = evtimer_new(loop, on_deadline, slot);
        if (slot->deadline == NULL)
            return false;
    }
    metrics->after_accept = evtimer_new(loop, on_after_accept, metrics);
    return metrics->after_accept != NULL;
}

struct metrics *metrics_new(const struct endpoints *endpoints, struct server *server,
                            const struct backplane *backplane, bool has_discarded_sessions)
{
    struct metrics *metrics = malloc(sizeof(*metrics));
    if (metrics == NULL)
        return NULL;
    struct event_base *loop = server_loop(server);
    *metrics = (struct metrics){.http = evhttp_new(loop),
                                .broker = server_broker(server),
                                .backplane = backplane,
                                .has_discarded_sessions = has_discarded_sessions};
    if (metrics->http == NULL || !create_events(metrics, loop) || !set_up_http(metrics))
        goto fail;
    for (size_t i = 0; i < endpoints->count; i++)
        if (endpoints->at[i].fd >= 0 && !serve_socket(metrics->http, loop, endpoints->at[i].fd))
            goto fail;
    return metrics;
fail:
    metrics_free(metrics);
    return NULL;
}

void metrics_free(struct metrics *metrics)
{
    if (metrics == NULL)
        return;
    if (metrics->http != NULL)
        evhttp_free(metrics->http);
    if (metrics->accepted != NULL)
        bufferevent_decref(metrics->accepted);
    if (metrics->after_accept != NULL)
        event_free(metrics->after_accept);
    for (size_t i = 0; i < MAX_CONNECTIONS && metrics->slots[i].deadline != NULL; i++)
        event_free(metrics->slots[i].deadline);
    free(metrics);
}
