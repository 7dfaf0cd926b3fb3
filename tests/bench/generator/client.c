/*
 * client.c - the generator's connections.
 *
 * The loop is plain epoll: this is the hot path of a program that has to outrun every broker. The
 * loop sleeps rather than spins, so that its CPU time tells whether it was the bottleneck.
 */
#include "tests/bench/generator/client.h"

#include "proto/stream.h"
#include "tests/bench/generator/room.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <unistd.h>

#define WAIT_LIMIT (10 * SECOND)
#define ACK_LIMIT (CRIER_ACK_WITHIN_MS * MILLISECOND)
#define ACK_DELAY (ACK_LIMIT * 9 / 10)

enum {
    READ_SIZE = 256 << 10,
    EVENTS_A_STEP = 1024,
    MAX_UNGREETED = 64, /* Mosquitto's listen backlog is 100. */
};

static void watch_socket(struct client *client, int operation)
{
    struct epoll_event event = {
        .events = (client->paused ? 0U : EPOLLIN) | (client->blocked ? EPOLLOUT : 0U),
        .data.ptr = client,
    };
    if (epoll_ctl(client->crowd->epoll, operation, client->fd, &event) != 0)
        fail("cannot watch a socket: %s", strerror(errno));
}

static void start_tls(struct client *client)
{
    for (char byte = 0; client->dialect->speaks_before_tls && byte != '\n';) {
        if (read(client->fd, &byte, 1) != 1)
            fail("the broker closed a connection");
    }
    client->tls = tls_connect(client->fd);
}

void client_connect(struct client *client)
{
    const struct server *server = client->server;
    uint16_t plain_port = client->role.sends ? server->port : server->subscriber_port;
    client->fd = server_connect(client->role.tls ? server->tls_port : plain_port);
    if (client->fd < 0)
        fail("cannot connect: %s", strerror(errno));
    setsockopt(client->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    /* A close then sends a reset. Otherwise a few runs would leave every port in TIME_WAIT. */
    setsockopt(client->fd, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    if (server->entrant->is_paced)
        setsockopt(client->fd, SOL_SOCKET, SO_TIMESTAMPNS, &(int){1}, sizeof(int));
    if (server->entrant->uses_tls)
        start_tls(client);
    if (server->entrant->uses_websocket)
        websocket_upgrade(&client->websocket, client->fd);
    watch_socket(client, EPOLL_CTL_ADD);
    client->dialect->greet(client);
}

struct client *client_open(struct crowd *crowd, const struct server *server,
                           const struct dialect *dialect, struct role role)
{
    struct client *client = allocate(1, sizeof(*client));
    *client = (struct client){.crowd = crowd, .server = server, .dialect = dialect, .role = role};
    SLIST_INSERT_HEAD(&crowd->clients, client, in_crowd);
    client_connect(client);
    return client;
}

struct client *client_new(struct crowd *crowd, const struct server *server, struct role role)
{
    while (crowd->awaited >= MAX_UNGREETED)
        crowd_await(crowd, "a greeting");
    return client_open(crowd, server, server->entrant->broker->dialect, role);
}

static void cancel_ack(struct client *client)
{
    if (client->ack_due != 0)
        TAILQ_REMOVE(&client->crowd->owing_acks, client, in_owing_acks);
    client->ack_due = 0;
}

void client_hang_up(struct client *client)
{
    if (client->fd >= 0)
        close(client->fd);
    client->fd = -1;
    SSL_free(client->tls);
    client->tls = NULL;
    client->greeted = false;
    client->out.size = client->written = client->partial.size = 0;
    cancel_ack(client);
}

struct crier_buffer *client_output(struct client *client)
{
    if (!client->queued)
        SLIST_INSERT_HEAD(&client->crowd->writers, client, in_writers);
    client->queued = true;
    return &client->out;
}

void client_set_paused(struct client *client, bool paused)
{
    client->paused = paused;
    watch_socket(client, EPOLL_CTL_MOD);
}

/* The broker has closed the connection, which fails the run unless the dialect expects that. */
static void handle_close(struct client *client)
{
    if (client->dialect->on_close == NULL)
        fail("the broker closed a connection");
    client->dialect->on_close(client);
    client->crowd->awaited -= client->awaited;
    client->crowd->last_heard = now();
    client->awaited = 0;
    client_hang_up(client);
}

void client_expect_answer(struct client *client)
{
    if (client->fd < 0)
        return;
    client->awaited++;
    client->crowd->awaited++;
}

void client_take_answer(struct client *client)
{
    if (client->awaited == 0)
        fail("an answer came to no request");
    client->awaited--;
    client->crowd->awaited--;
    client->greeted = true;
}

static ssize_t send_bytes(struct client *client, uint8_t *bytes, size_t size)
{
    if (client->tls != NULL)
        return tls_send(client->tls, (struct span){bytes, size});
    if (client->server->entrant->uses_websocket)
        return websocket_send(&client->websocket, client->fd, bytes, size);
    return send(client->fd, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void client_write(struct client *client)
{
    if (client->out.failed)
        fail("out of memory");
    struct span rest = span_skip(crier_buffer_span(&client->out), client->written);
    if (rest.size == 0 || client->fd < 0)
        return;
    ssize_t size = send_bytes(client, client->out.data + client->written, rest.size);
    if (size < 0 && errno != EAGAIN) {
        handle_close(client);
        return;
    }
    size_t taken = size < 0 ? 0 : (size_t)size;
    client->written += taken;
    if (client->greeted)
        client->sent += taken;

    bool blocked = taken < rest.size;
    if (!blocked)
        client->out.size = client->written = 0;
    if (blocked != client->blocked) {
        client->blocked = blocked;
        if (!client->crowd->is_polling)
            watch_socket(client, EPOLL_CTL_MOD);
    }
}

static void send_ack(struct client *client)
{
    client->dialect->acknowledge(client);
    client->reported = client->received;
    client->acks_received = 0;
    cancel_ack(client);
}

static void plan_ack(struct client *client, int64_t time)
{
    uint64_t unreported = client->received - client->reported;
    if (unreported >= CRIER_ACK_BYTES) {
        send_ack(client);
    } else if (unreported > client->acks_received && client->ack_due == 0) {
        client->ack_due = time + ACK_DELAY;
        TAILQ_INSERT_TAIL(&client->crowd->owing_acks, client, in_owing_acks);
    }
}

/* Returns the bytes that are left over, which are the beginning of a frame. */
static struct span take_frames(struct client *client, struct span in, int64_t time)
{
    while (in.size > 0) {
        bool counts = client->greeted;
        size_t size = client->receiver != NULL ? receiver_take(client->receiver, in, time) : 0;
        if (size == 0)
            size = client->dialect->handle_frame(client, in);
        if (size == 0)
            break;
        if (counts)
            client->received += size;
        in = span_skip(in, size);
    }
    return in;
}

static ssize_t receive_bytes(struct client *client, void *space)
{
    if (!client->server->entrant->is_paced)
        return recv(client->fd, space, READ_SIZE, MSG_DONTWAIT);
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct timespec))];
    struct msghdr message = {.msg_iov = &(struct iovec){space, READ_SIZE},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof(control)};
    ssize_t size = recvmsg(client->fd, &message, MSG_DONTWAIT);
    struct timespec stamp = {0};
    if (size > 0 && CMSG_FIRSTHDR(&message) != NULL)
        memcpy(&stamp, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof(stamp));
    client->arrival = stamp.tv_sec * SECOND + stamp.tv_nsec;
    return size;
}

static size_t unwrap(struct client *client, uint8_t *bytes, size_t size)
{
    if (client->tls != NULL)
        return tls_unwrap(client->tls, bytes, size);
    if (client->server->entrant->uses_websocket)
        return websocket_unwrap(&client->websocket, bytes, size);
    return size;
}

/* All clients read into one buffer, which stays in the processor's cache. */
static void client_read(struct client *client)
{
    struct crier_buffer *input = &client->crowd->input;
    crier_buffer_clear(input);
    crier_buffer_append(input, crier_buffer_span(&client->partial));
    uint8_t *space = crier_buffer_reserve(input, READ_SIZE + TLS_MAX_GROWTH);
    if (space == NULL || client->partial.failed)
        fail("out of memory");
    ssize_t size = receive_bytes(client, space);
    if (size < 0 && errno == EAGAIN)
        return;
    if (size <= 0) {
        handle_close(client);
        return;
    }
    input->size += unwrap(client, space, (size_t)size);

    int64_t time = client->crowd->last_heard = now();
    crier_buffer_clear(&client->partial);
    crier_buffer_append(&client->partial, take_frames(client, crier_buffer_span(input), time));
    if (client->leaving && client->awaited == 0)
        client_hang_up(client);
    else if (client->resumable)
        plan_ack(client, time);
}

void client_poll(struct client *client)
{
    client_read(client);
    if (client->ack_due != 0 && (client->ack_due <= client->crowd->last_heard ||
                                 client->received - client->reported >= CRIER_PASSING_ACK_BYTES))
        send_ack(client);
}

struct crowd *crowd_new(void)
{
    struct crowd *crowd = allocate(1, sizeof(*crowd));
    crowd->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (crowd->epoll < 0)
        fail("cannot create an epoll instance: %s", strerror(errno));
    TAILQ_INIT(&crowd->owing_acks);
    return crowd;
}

static void write_queued(struct crowd *crowd)
{
    struct client *client;
    while ((client = SLIST_FIRST(&crowd->writers)) != NULL) {
        SLIST_REMOVE_HEAD(&crowd->writers, in_writers);
        client->queued = false;
        if (!client->blocked)
            client_write(client);
    }
}

void crowd_step(struct crowd *crowd, int64_t deadline)
{
    struct client *owing;
    while ((owing = TAILQ_FIRST(&crowd->owing_acks)) != NULL && owing->ack_due <= now())
        send_ack(owing);
    if (owing != NULL)
        deadline = MIN(deadline, owing->ack_due);
    int64_t heard = crowd->last_heard;
    write_queued(crowd);

    /* A write may have found a connection closed, which is all that the caller waits for. */
    int64_t wait = crowd->last_heard == heard ? deadline - now() : 0;
    struct timespec timeout = {0};
    if (wait > 0)
        timeout = (struct timespec){wait / SECOND, wait % SECOND};
    struct epoll_event events[EVENTS_A_STEP];
    int count = epoll_pwait2(crowd->epoll, events, EVENTS_A_STEP, &timeout, NULL);
    if (count < 0 && errno != EINTR)
        fail("cannot wait for sockets: %s", strerror(errno));
    for (int i = 0; i < count; i++) {
        struct client *client = events[i].data.ptr;
        if (events[i].events & EPOLLOUT)
            client_write(client);
        if (events[i].events & ~(uint32_t)EPOLLOUT && client->fd >= 0)
            client_read(client);
    }
}

void crowd_await(struct crowd *crowd, const char *what)
{
    int64_t deadline = now() + WAIT_LIMIT, heard = crowd->last_heard;
    while (crowd->last_heard == heard) {
        if (now() > deadline)
            fail("%s never came", what);
        crowd_step(crowd, deadline);
    }
}

void crowd_await_answers(struct crowd *crowd)
{
    while (crowd->awaited > 0)
        crowd_await(crowd, "an answer");
}

void crowd_sync(struct crowd *crowd)
{
    crowd_await_answers(crowd);
    struct client *client;
    SLIST_FOREACH(client, &crowd->clients, in_crowd)
    client->dialect->ping(client);
    crowd_await_answers(crowd);
}

void crowd_idle(struct crowd *crowd, int64_t duration)
{
    for (int64_t end = now() + duration; now() < end;)
        crowd_step(crowd, end);
}

void crowd_await_acks(struct crowd *crowd)
{
    crowd_idle(crowd, ACK_LIMIT * 5 / 4);
}

/* A socket that is in no epoll set costs its writer less, which is the broker here. */
void crowd_set_polling(struct crowd *crowd, bool is_polling)
{
    crowd->is_polling = is_polling;
    struct client *client;
    SLIST_FOREACH(client, &crowd->clients, in_crowd)
    watch_socket(client, is_polling ? EPOLL_CTL_DEL : EPOLL_CTL_ADD);
}

void crowd_hang_up(struct crowd *crowd)
{
    struct client *client;
    SLIST_FOREACH(client, &crowd->clients, in_crowd)
    client_hang_up(client);
}
