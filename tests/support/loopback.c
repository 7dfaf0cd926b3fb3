/*
 * loopback.c - listening and connecting on the loopback interface.
 */
#include "tests/support/loopback.h"

#include "proto/address.h"
#include "tests/support/deadline.h"
#include "tests/support/scratch.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <sys/un.h>
#include <unistd.h>

union endpoint {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_un local;
};

static int set_options(int fd)
{
    require(fd >= 0, "no socket: %s", strerror(errno));
    struct timeval limit = {.tv_sec = WAIT_LIMIT};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return fd;
}

static int bind_free_port(int *port)
{
    int fd = set_options(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    union endpoint at = {.v4 = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(at.v4);
    require(bind(fd, &at.any, size) == 0 && getsockname(fd, &at.any, &size) == 0, "bind: %s",
            strerror(errno));
    *port = ntohs(at.v4.sin_port);
    return fd;
}

int loopback_reserve_port(void)
{
    /* Linux gives a bound port to nobody who asks for any port, so the socket is left open. */
    int port;
    setsockopt(bind_free_port(&port), SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    return port;
}

const char *loopback_address(int port)
{
    return textf("127.0.0.1:%d", port);
}

int loopback_listen(int *port)
{
    int fd = bind_free_port(port);
    require(listen(fd, SOMAXCONN) == 0, "listen: %s", strerror(errno));
    return fd;
}

int loopback_accept(int listener)
{
    return set_options(accept4(listener, NULL, NULL, SOCK_CLOEXEC));
}

static socklen_t resolve(union endpoint *out, const char *text)
{
    struct crier_address address;
    require(crier_address_parse(&address, span_of(text)) == NULL, "%s is not an address", text);
    if (address.transport == CRIER_TRANSPORT_UNIX) {
        out->local = (struct sockaddr_un){.sun_family = AF_UNIX};
        span_copy(out->local.sun_path, span_of(address.host));
        return sizeof(out->local);
    }
    out->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(address.port)};
    if (inet_pton(AF_INET, address.host, &out->v4.sin_addr) == 1)
        return sizeof(out->v4);
    out->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(address.port)};
    require(inet_pton(AF_INET6, address.host, &out->v6.sin6_addr) == 1, "%s is not numeric", text);
    return sizeof(out->v6);
}

int loopback_connect(const char *address)
{
    union endpoint to;
    socklen_t size = resolve(&to, address);
    int fd = set_options(socket(to.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (connect(fd, &to.any, size) == 0)
        return fd;
    close(fd);
    return -1;
}
