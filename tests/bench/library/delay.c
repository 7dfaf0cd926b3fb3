/*
 * delay.c - the thread that holds each packet until it is due.
 */
#include "tests/bench/library/delay.h"

#include "tests/support/support.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    MAX_PACKETS = 512,
    PACKET_SIZE = 1460
};

struct packet {
    double due;
    size_t size;
    uint8_t bytes[PACKET_SIZE];
};

/* The packets that were read from one socket, and wait to be written to the other. */
struct lane {
    int fd;
    bool has_ended;
    size_t first, end;
    struct packet packets[MAX_PACKETS];
};

struct proxy {
    int listener;
    double delay, jitter;
    struct rng rng;
    struct lane lanes[2];
};

static void receive_packet(struct proxy *proxy, struct lane *lane)
{
    require(lane->end - lane->first < MAX_PACKETS, "too many packets are on their way");
    struct packet *packet = &lane->packets[lane->end++ % MAX_PACKETS];
    ssize_t size = read(lane->fd, packet->bytes, PACKET_SIZE);
    packet->size = (size_t)MAX(size, 0);
    packet->due = seconds_now() + proxy->delay + rng_up_to(&proxy->rng, proxy->jitter);
    lane->has_ended = size <= 0;
}

/* Returns the time until the next packet is due, or a second if none waits. */
static double send_due_packets(struct lane *lane, int to)
{
    for (; lane->first < lane->end; lane->first++) {
        const struct packet *packet = &lane->packets[lane->first % MAX_PACKETS];
        double left = packet->due - seconds_now();
        if (left > 0)
            return left;
        send(to, packet->bytes, packet->size, MSG_NOSIGNAL);
    }
    return 1;
}

/* Returns false once one side has closed, and its last packet is passed on. */
static bool serve_once(struct proxy *proxy)
{
    struct lane *lanes = proxy->lanes;
    double up = send_due_packets(&lanes[0], lanes[1].fd);
    double down = send_due_packets(&lanes[1], lanes[0].fd);
    struct pollfd waits[2];
    for (int way = 0; way < 2; way++) {
        if (lanes[way].has_ended && lanes[way].first == lanes[way].end)
            return false;
        waits[way] = (struct pollfd){lanes[way].has_ended ? -1 : lanes[way].fd, POLLIN, 0};
    }
    long nanoseconds = (long)(MIN(MIN(up, down), 0.5) * 1e9);
    ppoll(waits, 2, &(struct timespec){0, nanoseconds}, NULL);
    for (int way = 0; way < 2; way++)
        if (waits[way].revents != 0)
            receive_packet(proxy, &lanes[way]);
    return true;
}

static void *run_proxy(void *context)
{
    struct proxy *proxy = context;
    prctl(PR_SET_TIMERSLACK, 1);
    proxy->lanes[0].fd = loopback_accept(proxy->listener);
    for (int way = 0; way < 2; way++)
        setsockopt(proxy->lanes[way].fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    while (serve_once(proxy))
        continue;
    for (int way = 0; way < 2; way++)
        close(proxy->lanes[way].fd);
    return NULL;
}

const char *delay_start(const char *server, double delay, double jitter)
{
    struct proxy *proxy = scratch_alloc(sizeof(*proxy));
    int port;
    proxy->listener = loopback_listen(&port);
    proxy->lanes[1].fd = loopback_connect(server);
    proxy->delay = delay;
    proxy->jitter = jitter;
    pthread_t thread;
    require(pthread_create(&thread, NULL, run_proxy, proxy) == 0, "cannot start the proxy");
    pthread_detach(thread);
    return loopback_address(port);
}
