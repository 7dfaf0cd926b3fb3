/*
 * server.c - the broker's core on a libevent loop.
 *
 * The core's next deadline is a timerfd, which is set only when that deadline moves closer.
 * libevent's own timers tick every 4 ms, too coarse for gather_ms, and its precise ones cost a
 * system call in every pass.
 */
#include "broker/net/server.h"

#include "broker/net/proxy.h"
#include "broker/net/socket.h"
#include "broker/net/tls.h"
#include "broker/net/websocket.h"

#include <errno.h>
#include <malloc.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

enum {
    STOP_WITHIN_MS = 5000,
    SAVE_WITHIN_MS = 250, /* A client that is slow to close must not delay everyone's restart. */

    /* Left alone, the kernel takes megabytes that `latest`, holds and GAPs can no longer see. */
    MAX_UNSENT_IN_KERNEL = 128 << 10,

    /* The program and its libraries have about this much resident when no client is connected. */
    PROGRAM_MEMORY = 8 << 20,
};

struct server {
    struct sockets sockets;
    struct broker *broker;
    int timer_fd;
    struct event *timer_event;
    instant timer_due; /* This is 0 once the timer has fired. */
    instant stop_by;   /* This is NEVER while the server runs. */
};

static uint64_t read_microseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static instant read_clock(void)
{
    return read_microseconds(CLOCK_MONOTONIC);
}

static uint64_t read_wall_clock(void)
{
    return read_microseconds(CLOCK_REALTIME);
}

/* By itself, glibc gives back only the top of its heap. */
static void trim_heap(void)
{
    malloc_trim(0);
}

static void on_timer(evutil_socket_t fd, short events, void *context)
{
    (void)fd;
    (void)events;
    struct server *server = context;
    server->timer_due = 0; /* Setting the timer again also clears it, which saves reading it. */
}

static void wake_by(struct server *server, instant due)
{
    if (server->timer_due != 0 && due >= server->timer_due)
        return;
    server->timer_due = due;
    struct itimerspec setting = {0};
    if (due != NEVER)
        setting.it_value = (struct timespec){(time_t)(due / 1000000), (long)(due % 1000000) * 1000};
    timerfd_settime(server->timer_fd, TFD_TIMER_ABSTIME, &setting, NULL);
}

static bool start_server(struct server *server, const struct limits *limits, struct logger *logger)
{
    /* glibc would merge its "fast bins" all at once, which takes long after many small frees. */
    mallopt(M_MXFAST, 0);

    size_t quarter = limits->max_memory / 4;
    server->sockets.loop = event_base_new();
    server->broker = broker_new(&(struct broker_desc){
        .limits = *limits,
        .host_memory = quarter < PROGRAM_MEMORY ? quarter : PROGRAM_MEMORY,
        .logger = logger,
        .random = arc4random_buf,
        .clock = read_clock,
        .wall_clock = read_wall_clock,
        .trim_heap = trim_heap,
    });
    if (server->timer_fd < 0 || server->sockets.loop == NULL || server->broker == NULL)
        return false;
    server->timer_event =
        event_new(server->sockets.loop, server->timer_fd, EV_READ | EV_PERSIST, on_timer, server);
    return server->timer_event != NULL && event_add(server->timer_event, NULL) == 0;
}

struct server *server_new(const struct limits *limits, struct logger *logger)
{
    struct server *server = calloc(1, sizeof(*server));
    if (server == NULL)
        return NULL;
    server->timer_due = server->stop_by = NEVER;
    server->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    if (start_server(server, limits, logger))
        return server;
    int cause = errno;
    server_free(server);
    errno = cause;
    return NULL;
}

void server_free(struct server *server)
{
    if (server == NULL)
        return;
    broker_free(server->broker);
    sockets_close_draining(&server->sockets);
    if (server->timer_event != NULL)
        event_free(server->timer_event);
    if (server->timer_fd >= 0)
        close(server->timer_fd);
    if (server->sockets.loop != NULL)
        event_base_free(server->sockets.loop);
    free(server);
}

struct event_base *server_loop(struct server *server)
{
    return server->sockets.loop;
}

struct broker *server_broker(struct server *server)
{
    return server->broker;
}

static void set_tcp_options(int fd)
{
    /* Without keepalives, a client with no idle_ms whose host vanishes would stay for ever. */
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){MAX_UNSENT_IN_KERNEL}, sizeof(int));
}

/* Make `layer` the top one. Returns false if it is NULL, because it could not be opened. */
static bool push_layer(struct layer **top, struct layer *layer)
{
    if (layer != NULL)
        *top = layer;
    return layer != NULL;
}

static bool stack_layers(struct layer **top, const struct server *server, struct layers layers,
                         const struct layer_settings *settings)
{
    const char *advice = layers.websocket
                             ? "this port speaks TLS: connect to it as wss://HOST:PORT"
                             : "this port speaks TLS: connect to it as tls://HOST:PORT";
    return (!layers.proxy || push_layer(top, proxy_open(*top))) &&
           (!layers.tls || push_layer(top, tls_open(*top, *settings->tls, advice))) &&
           (!layers.websocket ||
            push_layer(top, websocket_open(*top, settings->origins, server->broker)));
}

void server_adopt(struct server *server, int fd, const struct sockaddr *peer, struct layers layers,
                  const struct layer_settings *settings)
{
    struct peer_address address = peer_address_from_socket(peer);
    if (address.port != 0)
        set_tcp_options(fd);
    struct layer *socket = socket_open(&server->sockets, fd), *top = socket;
    struct connection *connection = NULL;
    if (socket != NULL && stack_layers(&top, server, layers, settings))
        connection = broker_accept(server->broker, top, &address);
    if (connection != NULL) {
        socket_attach(socket, connection);
        return;
    }
    if (top != NULL)
        top->ops->close(top, false);
    log_line(broker_logger(server->broker), LOG_LEVEL_ERROR,
             "a connection was closed: out of memory");
}

void server_stop(struct server *server)
{
    server->stop_by = earlier(server->stop_by, after_ms(read_clock(), STOP_WITHIN_MS));
    broker_stop(server->broker);
}

static bool has_stopped(const struct server *server)
{
    if (server->stop_by == NEVER)
        return false;
    return (broker_has_stopped(server->broker) && LIST_EMPTY(&server->sockets.draining)) ||
           read_clock() >= server->stop_by;
}

bool server_run(struct server *server)
{
    for (;;) {
        instant due = broker_run(server->broker);
        if (due != AT_ONCE && broker_is_ready_to_save(server->broker))
            server->stop_by = earlier(server->stop_by, after_ms(read_clock(), SAVE_WITHIN_MS));
        due = earlier(due, server->stop_by);
        if (has_stopped(server))
            return true;
        if (due != AT_ONCE)
            wake_by(server, due);
        int flags = due == AT_ONCE ? EVLOOP_ONCE | EVLOOP_NONBLOCK : EVLOOP_ONCE;
        if (event_base_loop(server->sockets.loop, flags) < 0)
            return false;
    }
}
