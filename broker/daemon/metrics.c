/*
 * metrics.c - /metrics and /healthz, through evhttp on the broker's loop.
 *
 * evhttp bounds nothing by default. Here a connection gets one small request, and little time.
 */
#include "broker/daemon/metrics.h"

#include "broker/daemon/exposition.h"

#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <stdlib.h>
#include <sys/socket.h>

enum {
    MAX_REQUEST = 8192,
    IDLE_SECONDS = 5,
};

struct metrics {
    struct evhttp *http;
    const struct broker *broker;
    struct limits limits;
};

/* Send what is in the request's output buffer. */
static void reply(struct evhttp_request *request, int status, const char *content_type)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", content_type);
    evhttp_add_header(headers, "Connection", "close");
    if (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD)
        evbuffer_drain(evhttp_request_get_output_buffer(request), SIZE_MAX);
    evhttp_send_reply(request, status, NULL, NULL);
}

static void reply_line(struct evhttp_request *request, int status, const char *line)
{
    evbuffer_add_printf(evhttp_request_get_output_buffer(request), "%s\n", line);
    reply(request, status, "text/plain; charset=utf-8");
}

static void on_metrics(struct evhttp_request *request, void *context)
{
    const struct metrics *metrics = context;
    struct figures figures = broker_figures(metrics->broker);
    exposition_write(evhttp_request_get_output_buffer(request), &figures, &metrics->limits);
    reply(request, HTTP_OK, EXPOSITION_CONTENT_TYPE);
}

static void on_healthz(struct evhttp_request *request, void *context)
{
    const struct metrics *metrics = context;
    struct figures figures = broker_figures(metrics->broker);
    if (figures.disk == HEALTH_FAILING)
        reply_line(request, HTTP_SERVUNAVAIL, "the disk is failing");
    else if (figures.backplane == HEALTH_FAILING)
        reply_line(request, HTTP_SERVUNAVAIL, "the back plane is failing");
    else
        reply_line(request, HTTP_OK, "ok");
}

static void on_other_path(struct evhttp_request *request, void *context)
{
    (void)context;
    reply_line(request, HTTP_NOTFOUND, "crierd serves /metrics and /healthz");
}

/*
 * evhttp keeps all of an endless chunk header, and all that comes while it writes a reply.
 * A watermark is no cure: libevent spins on a buffer that stays at it.
 */
static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change,
                     void *connection)
{
    (void)change;
    if (evbuffer_get_length(input) > 2 * MAX_REQUEST)
        shutdown(bufferevent_getfd(connection), SHUT_RDWR);
}

static struct bufferevent *new_connection(struct event_base *loop, void *context)
{
    (void)context;
    struct bufferevent *connection = bufferevent_socket_new(loop, -1, BEV_OPT_CLOSE_ON_FREE);
    if (connection != NULL)
        evbuffer_add_cb(bufferevent_get_input(connection), on_input, connection);
    return connection;
}

static void on_rest_over(evutil_socket_t fd, short events, void *listener)
{
    (void)fd, (void)events;
    evconnlistener_enable(listener);
}

/* Out of descriptors, a listener would spin. The context here is evhttp's, not ours. */
static void on_accept_error(struct evconnlistener *listener, void *context)
{
    (void)context;
    if (event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, on_rest_over, listener,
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
    evhttp_set_timeout(http, IDLE_SECONDS);
    evhttp_set_bevcb(http, new_connection, NULL);
    evhttp_set_gencb(http, on_other_path, NULL);
    return evhttp_set_cb(http, "/metrics", on_metrics, metrics) == 0 &&
           evhttp_set_cb(http, "/healthz", on_healthz, metrics) == 0;
}

struct metrics *metrics_new(const struct endpoints *endpoints, struct server *server,
                            const struct limits *limits)
{
    struct metrics *metrics = malloc(sizeof(*metrics));
    if (metrics == NULL)
        return NULL;
    struct event_base *loop = server_loop(server);
    *metrics = (struct metrics){evhttp_new(loop), server_broker(server), *limits};
    if (metrics->http == NULL || !set_up_http(metrics))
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
    free(metrics);
}
