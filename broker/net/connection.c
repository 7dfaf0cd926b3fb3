/*
 * connection.c - a client's socket.
 *
 * The one event of a connection changes only when its socket fills up, or is readable while the
 * core has paused it: steady traffic costs no epoll_ctl. Each readable event is one read.
 */
#include "broker/net/connection.h"

#include "broker/net/host.h"
#include "broker/net/tls.h"

#include <errno.h>
#include <event2/event_struct.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static const struct timeval drain_time = {2, 0};

struct connection {
    struct link link;
    struct tls *tls;    /* Or NULL. */
    struct event event; /* In place: one allocation less for each client. */
};

static struct connection *connection_of(struct link *link)
{
    return CONTAINER_OF(link, struct connection, link);
}

/* The event's argument is the server, which saves each connection a pointer to it. */
static struct server *server_of(const struct connection *connection)
{
    return event_get_callback_arg(&connection->event);
}

static struct connection *running(const struct server *server)
{
    return CONTAINER_OF(event_base_get_running_event(server->loop), struct connection, event);
}

static int fd_of(const struct connection *connection)
{
    return event_get_fd(&connection->event);
}

static void destroy(struct connection *connection)
{
    event_del(&connection->event);
    tls_free(connection->tls);
    close(fd_of(connection));
    server_of(connection)->connection_count--;
    free(connection);
}

static void on_event(evutil_socket_t fd, short what, void *context);

static int interest(const struct connection *connection)
{
    return event_get_events(&connection->event) & (EV_READ | EV_WRITE);
}

static bool watch(struct connection *connection, struct server *server, int fd, int events)
{
    event_assign(&connection->event, server->loop, fd, (short)(events | EV_PERSIST), on_event,
                 server);
    return events == 0 || event_add(&connection->event, NULL) == 0;
}

static void set_interest(struct connection *connection, int event, bool wanted)
{
    int events = wanted ? interest(connection) | event : interest(connection) & ~event;
    if (events == interest(connection))
        return;
    event_del(&connection->event);
    if (!watch(connection, server_of(connection), fd_of(connection), events))
        session_doom(server_of(connection)->broker, connection->link.session);
}

static bool would_block(void)
{
    return errno == EAGAIN || errno == EINTR;
}

static void end(struct connection *connection, const char *reason)
{
    set_interest(connection, EV_READ, false);
    link_end(server_of(connection)->broker, &connection->link, reason);
}

static void read_plain(struct connection *connection, struct iovec room)
{
    ssize_t size = recv(fd_of(connection), room.iov_base, room.iov_len, 0);
    if (size > 0)
        link_on_input(server_of(connection)->broker, &connection->link, (size_t)size);
    else if (size == 0)
        end(connection, "it closed the connection");
    else if (!would_block())
        end(connection, strerror(errno));
}

static void read_tls(struct connection *connection, struct iovec room)
{
    struct broker *broker = server_of(connection)->broker;
    struct tls_read result = tls_read(connection->tls, room);
    if (result.size > 0) {
        link_on_input(broker, &connection->link, result.size);
        if (result.again)
            event_active(&connection->event, EV_READ, 0);
    } else if (result.not_tls) {
        tls_free(connection->tls);
        connection->tls = NULL;
        session_fail(broker, connection->link.session, 0, FAULT_UNSUPPORTED,
                     "this port speaks TLS: connect to it as tls://HOST:PORT");
    } else if (result.ended != NULL) {
        char reason[TLS_REASON_SIZE]; /* Ending may free the tls, and then log the reason. */
        snprintf(reason, sizeof(reason), "%s", result.ended);
        end(connection, reason);
    } else if (result.wants_write) {
        set_interest(connection, EV_WRITE, true);
    }
}

static void on_event(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    struct connection *connection = running(context);
    struct broker *broker = server_of(connection)->broker;
    broker_tick(broker);

    if (what & EV_WRITE) {
        set_interest(connection, EV_WRITE, false);
        link_writable(broker, &connection->link);
    }
    /* TLS may have to write in order to read. */
    if (!(what & EV_READ) && connection->tls == NULL)
        return;
    struct iovec room = link_input_room(broker, &connection->link);
    if (room.iov_len == 0)
        set_interest(connection, EV_READ, false);
    else if (connection->tls != NULL)
        read_tls(connection, room);
    else
        read_plain(connection, room);
}

static size_t write_plain(int fd, const struct iovec *vectors, size_t count, bool *failed)
{
    /* send() spares the kernel copying and checking a message header. */
    struct msghdr message = {.msg_iov = (struct iovec *)vectors, .msg_iovlen = count};
    ssize_t size = count == 1 ? send(fd, vectors->iov_base, vectors->iov_len, MSG_NOSIGNAL)
                              : sendmsg(fd, &message, MSG_NOSIGNAL);
    *failed = size < 0 && !would_block();
    return size > 0 ? (size_t)size : 0;
}

static ssize_t write_link(struct link *link, const struct iovec *vectors, size_t count, size_t size)
{
    struct connection *connection = connection_of(link);
    bool failed;
    size_t written = connection->tls != NULL
                         ? tls_write(connection->tls, vectors, count, &failed)
                         : write_plain(fd_of(connection), vectors, count, &failed);
    if (failed && written == 0)
        return -1;
    if (written < size)
        set_interest(connection, EV_WRITE, true);
    return (ssize_t)written;
}

static void resume_reading(struct link *link)
{
    struct connection *connection = connection_of(link);
    set_interest(connection, EV_READ, true);
    if (connection->tls != NULL) /* It may hold bytes that the socket no longer shows. */
        event_active(&connection->event, EV_READ, 0);
}

void connection_abandon(struct link *link)
{
    struct connection *connection = connection_of(link);
    TAILQ_REMOVE(&server_of(connection)->draining, link, ready_links);
    destroy(connection);
}

static void on_drain(evutil_socket_t fd, short what, void *context)
{
    struct connection *connection = running(context);
    struct broker *broker = server_of(connection)->broker;
    broker_tick(broker);

    ssize_t size = what & EV_READ ? recv(fd, broker->input, sizeof(broker->input), 0) : 0;
    bool overdue =
        broker->now > after_ms(connection->link.since, (uint64_t)drain_time.tv_sec * 1000);
    if (size == 0 || overdue || (size < 0 && !would_block()))
        connection_abandon(&connection->link);
}

/* Closing with unread input would send a reset, which destroys our last frames at the peer. */
static void close_link(struct link *link, bool gently)
{
    struct connection *connection = connection_of(link);
    struct server *server = server_of(connection);
    int fd = fd_of(connection);
    if (gently && connection->tls != NULL)
        tls_say_goodbye(connection->tls);
    if (!gently || shutdown(fd, SHUT_WR) != 0) {
        destroy(connection);
        return;
    }
    link->since = server->broker->now;
    TAILQ_INSERT_TAIL(&server->draining, link, ready_links);
    event_del(&connection->event);
    event_assign(&connection->event, server->loop, fd, EV_READ | EV_PERSIST, on_drain, server);
    if (event_add(&connection->event, &drain_time) != 0)
        connection_abandon(link);
}

const struct transport connection_transport = {
    .write = write_link,
    .resume_reading = resume_reading,
    .close = close_link,
};

bool connection_open(struct server *server, int fd, const struct peer_address *address,
                     SSL_CTX *tls)
{
    struct connection *connection = calloc(1, sizeof(*connection));
    if (connection == NULL) {
        close(fd);
        return false;
    }
    server->connection_count++;
    if (watch(connection, server, fd, EV_READ) &&
        (tls == NULL || (connection->tls = tls_new(tls, fd)) != NULL) &&
        link_open(server->broker, &connection->link, address))
        return true;
    destroy(connection);
    return false;
}
