/*
 * server.c - the broker's core on a libevent loop.
 *
 * The core's next deadline is a timerfd, which is set only when that deadline moves closer.
 * libevent's own timers tick every 4 ms, too coarse for gather_ms, and its precise ones cost a
 * system call in every pass.
 */
#include "broker/net/server.h"

#include "broker/net/connection.h"
#include "broker/net/host.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

enum {
    STOP_WITHIN_MS = 5000,
    /* Left alone, the kernel takes megabytes that `latest`, holds and GAPs can no longer see. */
    MAX_UNSENT_IN_KERNEL = 128 << 10,
};

static instant clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (instant)now.tv_sec * 1000000 + (instant)now.tv_nsec / 1000;
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct server *server = context;
    server->timer_due = 0; /* Setting it again also clears it, which saves reading it. */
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

static bool start(struct server *server, const struct limits *limits, struct logger *logger)
{
    server->loop = event_base_new();
    server->broker = broker_new(&(struct broker_desc){
        .limits = *limits,
        .transport = &connection_transport,
        .logger = logger,
        .random = arc4random_buf,
        .clock = clock_now,
    });
    if (server->timer_fd < 0 || server->loop == NULL || server->broker == NULL)
        return false;
    server->timer_event =
        event_new(server->loop, server->timer_fd, EV_READ | EV_PERSIST, on_timer, server);
    return server->timer_event != NULL && event_add(server->timer_event, NULL) == 0;
}

struct server *server_new(const struct limits *limits, struct logger *logger)
{
    struct server *server = calloc(1, sizeof(*server));
    if (server == NULL)
        return NULL;
    TAILQ_INIT(&server->draining);
    server->timer_due = server->stop_by = NEVER;
    server->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    if (start(server, limits, logger))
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
    while (!TAILQ_EMPTY(&server->draining))
        connection_abandon(TAILQ_FIRST(&server->draining));
    if (server->timer_event != NULL)
        event_free(server->timer_event);
    if (server->timer_fd >= 0)
        close(server->timer_fd);
    if (server->loop != NULL)
        event_base_free(server->loop);
    free(server);
}

struct event_base *server_loop(struct server *server)
{
    return server->loop;
}

struct broker *server_broker(struct server *server)
{
    return server->broker;
}

static struct peer_address address_of(const struct sockaddr *peer)
{
    struct peer_address address = {0};
    if (peer->sa_family == AF_INET6) {
        const struct sockaddr_in6 *v6 = (const void *)peer;
        memcpy(address.ip, &v6->sin6_addr, sizeof(v6->sin6_addr));
        address.port = ntohs(v6->sin6_port);
    } else if (peer->sa_family == AF_INET) {
        const struct sockaddr_in *v4 = (const void *)peer;
        address.ip[10] = address.ip[11] = 0xff;
        memcpy(address.ip + 12, &v4->sin_addr, sizeof(v4->sin_addr));
        address.port = ntohs(v4->sin_port);
    }
    return address;
}

void server_adopt(struct server *server, int fd, const struct sockaddr *peer, SSL_CTX *tls)
{
    struct peer_address address = address_of(peer);
    if (address.port != 0) {
        /* Or a client with no idle_ms whose host vanishes would stay for ever. */
        setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        setsockopt(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){MAX_UNSENT_IN_KERNEL}, sizeof(int));
    }
    broker_tick(server->broker);
    if (!connection_open(server, fd, &address, tls))
        log_line(server->broker->logger, LOG_LEVEL_ERROR, "a connection was closed: out of memory");
}

void server_stop(struct server *server)
{
    broker_tick(server->broker);
    server->stop_by = earlier(server->stop_by, after_ms(server->broker->now, STOP_WITHIN_MS));
    broker_stop(server->broker);
}

static bool has_stopped(const struct server *server)
{
    return server->stop_by != NEVER &&
           (server->connection_count == 0 || server->broker->now >= server->stop_by);
}

bool server_run(struct server *server)
{
    for (;;) {
        broker_tick(server->broker);
        wake_by(server, earlier(broker_settle(server->broker), server->stop_by));
        if (has_stopped(server))
            return true;
        if (event_base_loop(server->loop, EVLOOP_ONCE) < 0)
            return false;
    }
}
