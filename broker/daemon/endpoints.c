/*
 * endpoints.c - addresses, resolved and then bound.
 *
 * Nothing at a Unix socket's path is removed unless it is a socket that nobody answers on, or ours.
 */
#include "broker/daemon/endpoints.h"

#include <errno.h>
#include <limits.h>
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

static int family_of(const struct endpoint *endpoint)
{
    return endpoint->address.any.sa_family;
}

static in_port_t *port_of(struct endpoint *endpoint)
{
    return family_of(endpoint) == AF_INET6 ? &endpoint->address.v6.sin6_port
                                           : &endpoint->address.v4.sin_port;
}

static void set_name(struct endpoint *endpoint)
{
    if (family_of(endpoint) == AF_UNIX) {
        snprintf(endpoint->name, sizeof(endpoint->name), "unix:%s",
                 endpoint->address.local.sun_path);
        return;
    }
    char host[64] = "?";
    getnameinfo(&endpoint->address.any, endpoint->address_size, host, sizeof(host), NULL, 0,
                NI_NUMERICHOST);
    snprintf(endpoint->name, sizeof(endpoint->name),
             family_of(endpoint) == AF_INET6 ? "%s[%s]:%u" : "%s%s:%u",
             endpoint->tls ? "tls://" : "", host, ntohs(*port_of(endpoint)));
}

static bool add(struct endpoints *endpoints, struct endpoint endpoint, struct problem *problem)
{
    if (endpoints->count == MAX_ENDPOINTS)
        return problem_set(problem, "the names come to more than %d addresses", MAX_ENDPOINTS);
    endpoint.fd = -1;
    set_name(&endpoint);
    endpoints->at[endpoints->count++] = endpoint;
    return true;
}

/* A hosts file often gives a name the same address twice. */
static bool is_repeat(const struct addrinfo *first, const struct addrinfo *one)
{
    for (; first != one; first = first->ai_next)
        if (first->ai_addrlen == one->ai_addrlen &&
            memcmp(first->ai_addr, one->ai_addr, one->ai_addrlen) == 0)
            return true;
    return false;
}

/* IPv4 goes first, so that the IPv6 addresses know whether they can be done without. */
static bool add_found(struct endpoints *endpoints, const struct addrinfo *found,
                      const struct crier_address *address, struct problem *problem)
{
    static const int families[] = {AF_INET, AF_INET6};
    size_t first = endpoints->count;
    for (size_t i = 0; i < sizeof(families) / sizeof(*families); i++) {
        bool optional = endpoints->count > first;
        for (const struct addrinfo *one = found; one != NULL; one = one->ai_next) {
            if (one->ai_family != families[i] || is_repeat(found, one))
                continue;
            struct endpoint endpoint = {
                .address_size = one->ai_addrlen,
                .tls = address->transport == CRIER_TRANSPORT_TLS,
                .shares_port = endpoints->count > first,
                .optional = optional,
            };
            memcpy(&endpoint.address, one->ai_addr, one->ai_addrlen);
            *port_of(&endpoint) = htons(address->port);
            if (!add(endpoints, endpoint, problem))
                return false;
        }
    }
    return true;
}

bool endpoints_resolve(struct endpoints *endpoints, const struct crier_address *address,
                       struct problem *problem)
{
    if (address->transport == CRIER_TRANSPORT_UNIX) {
        struct endpoint endpoint = {.address.local.sun_family = AF_UNIX,
                                    .address_size = sizeof(struct sockaddr_un)};
        span_copy(endpoint.address.local.sun_path, span_of(address->host));
        return add(endpoints, endpoint, problem);
    }
    struct addrinfo *found;
    int rc =
        getaddrinfo(address->host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (rc != 0)
        return problem_set(problem, "cannot resolve %s: %s", address->host, gai_strerror(rc));
    bool added = add_found(endpoints, found, address, problem);
    freeaddrinfo(found);
    return added;
}

bool endpoint_is_local(const struct endpoint *endpoint)
{
    if (family_of(endpoint) == AF_INET)
        return ntohl(endpoint->address.v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return family_of(endpoint) == AF_UNIX || IN6_IS_ADDR_LOOPBACK(&endpoint->address.v6.sin6_addr);
}

static int new_socket(const struct endpoint *endpoint)
{
    return socket(family_of(endpoint), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

/* Remove a socket that a killed broker left behind. Returns NULL, or why the path is not free. */
static const char *clear_path(const struct endpoint *endpoint)
{
    const char *path = endpoint->address.local.sun_path;
    struct stat file;
    if (lstat(path, &file) != 0)
        return NULL; /* If that is for another reason than its absence, bind() will say so. */
    if (!S_ISSOCK(file.st_mode))
        return "something that is not a socket is at that path";

    int probe = new_socket(endpoint);
    if (probe < 0)
        return strerror(errno);
    int error = connect(probe, &endpoint->address.any, endpoint->address_size) == 0 ? 0 : errno;
    close(probe);
    if (error == 0 || error == EAGAIN)
        return "the socket is in use by a running program";
    if (error != ECONNREFUSED)
        return strerror(error);
    return unlink(path) == 0 ? NULL : strerror(errno);
}

static bool turn_on(int fd, int level, int option)
{
    return setsockopt(fd, level, option, &(int){1}, sizeof(int)) == 0;
}

/* On failure errno is set, and the socket may be left open. */
static bool bind_and_listen(struct endpoint *endpoint)
{
    int fd = endpoint->fd = new_socket(endpoint);
    /* V6ONLY, so that [::] means the same on every system, and can stand beside 0.0.0.0. */
    if (fd < 0 || !turn_on(fd, SOL_SOCKET, SO_REUSEADDR) ||
        (family_of(endpoint) == AF_INET6 && !turn_on(fd, IPPROTO_IPV6, IPV6_V6ONLY)) ||
        bind(fd, &endpoint->address.any, endpoint->address_size) != 0)
        return false;

    int rc = family_of(endpoint) == AF_UNIX
                 ? lstat(endpoint->address.local.sun_path, &endpoint->file)
                 : getsockname(fd, &endpoint->address.any, &endpoint->address_size);
    set_name(endpoint);
    /* As long a queue as the system allows: after a restart, every game comes back at once. */
    return rc == 0 && listen(fd, INT_MAX) == 0;
}

static void close_one(struct endpoint *endpoint)
{
    if (endpoint->fd < 0)
        return;
    const char *path = endpoint->address.local.sun_path;
    struct stat file;
    if (family_of(endpoint) == AF_UNIX && lstat(path, &file) == 0 &&
        file.st_dev == endpoint->file.st_dev && file.st_ino == endpoint->file.st_ino)
        unlink(path);
    close(endpoint->fd);
    endpoint->fd = -1;
}

/* Returns NULL, or the cause of failure. */
static const char *open_one(struct endpoint *endpoint)
{
    const char *obstacle = family_of(endpoint) == AF_UNIX ? clear_path(endpoint) : NULL;
    if (obstacle != NULL || bind_and_listen(endpoint))
        return obstacle;
    int error = errno;
    close_one(endpoint);
    bool lacks_ipv6 = error == EAFNOSUPPORT || error == EADDRNOTAVAIL;
    return endpoint->optional && lacks_ipv6 ? NULL : strerror(error);
}

bool endpoints_open(struct endpoints *endpoints, struct problem *problem)
{
    for (size_t i = 0; i < endpoints->count; i++) {
        struct endpoint *endpoint = &endpoints->at[i];
        if (endpoint->shares_port)
            *port_of(endpoint) = *port_of(endpoint - 1);
        const char *cause = open_one(endpoint);
        if (cause != NULL)
            return problem_set(problem, "cannot listen on %s: %s", endpoint->name, cause);
    }
    return true;
}

void endpoints_close(struct endpoints *endpoints)
{
    for (size_t i = 0; i < endpoints->count; i++)
        close_one(&endpoints->at[i]);
}
