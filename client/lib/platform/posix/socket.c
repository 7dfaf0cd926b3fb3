/*
 * socket.c - sockets on Linux and macOS.
 */
#include "client/lib/platform/socket.h"

#include "client/lib/platform/native.h"
#include "client/lib/platform/posix/helpers.h"
#include "client/lib/platform/system.h"

#include <assert.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

/* macOS sets these modes by separate calls, where Linux has flags. */
#ifdef __APPLE__
#define SOCKET_FLAGS 0
#define SEND_FLAGS 0
#else
#define SOCKET_FLAGS (SOCK_NONBLOCK | SOCK_CLOEXEC)
#define SEND_FLAGS MSG_NOSIGNAL
#endif

int crier_socket_fail(struct crier_socket *socket, int error)
{
    socket->problem = strerror(error);
    return -1;
}

int crier_socket_fail_lookup(struct crier_socket *socket, int status, int error)
{
    socket->problem = status == EAI_SYSTEM ? strerror(error) : gai_strerror(status);
    return -1;
}

/* `fd` is a new socket, or -1 with errno set. */
static struct crier_socket adopt_socket(int fd)
{
    fd = avoid_standard_streams(fd);
    if (fd < 0)
        return (struct crier_socket){.problem = strerror(errno)};
#ifdef __APPLE__
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    fcntl(fd, F_SETFL, O_NONBLOCK);
    setsockopt(fd, SOL_SOCKET, SO_NOSIGPIPE, &(int){1}, sizeof(int));
#endif
    return (struct crier_socket){.is_open = true, .handle = fd};
}

bool crier_socket_open_pair(struct crier_socket ends[2])
{
    int fds[2] = {-1, -1};
    socketpair(AF_UNIX, SOCK_DGRAM | SOCKET_FLAGS, 0, fds);
    for (int i = 0; i < 2; i++)
        ends[i] = adopt_socket(fds[i]);
    if (!ends[1].is_open)
        ends[0].problem = ends[1].problem;
#ifdef __APPLE__
    /* By default, a local datagram is limited to 2 KiB and its receiver's buffer to 4 KiB. */
    if (ends[1].is_open)
        setsockopt((int)ends[1].handle, SOL_SOCKET, SO_SNDBUF, &(int){4 << 10}, sizeof(int));
#endif
    return ends[0].is_open && ends[1].is_open;
}

static struct crier_socket open_stream_socket(int family)
{
    struct crier_socket opened = adopt_socket(socket(family, SOCK_STREAM | SOCKET_FLAGS, 0));
    if (!opened.is_open || family == AF_UNIX)
        return opened;
    setsockopt((int)opened.handle, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
#ifdef SO_TIMESTAMPNS
    setsockopt((int)opened.handle, SOL_SOCKET, SO_TIMESTAMPNS, &(int){1}, sizeof(int));
#endif
    return opened;
}

bool crier_socket_connect(struct crier_socket *socket, const struct crier_endpoint *endpoint)
{
    struct sockaddr_storage address;
    memcpy(&address, endpoint->address, sizeof(address));
    *socket = open_stream_socket(address.ss_family);
    if (!socket->is_open)
        return false;
    if (connect((int)socket->handle, (struct sockaddr *)&address, endpoint->size) == 0 ||
        errno == EINPROGRESS)
        return true;
    crier_socket_fail(socket, errno);
    crier_socket_close(socket);
    return false;
}

int crier_socket_check_connected(struct crier_socket *socket)
{
    int fd = (int)socket->handle, error;
    if (poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, 0) <= 0)
        return 0;
    if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof(error)}) < 0)
        error = errno;
    return error == 0 ? 1 : crier_socket_fail(socket, error);
}

static int count_or_failure(struct crier_socket *socket, ssize_t result)
{
    if (result >= 0)
        return (int)result;
    return errno == EAGAIN ? 0 : crier_socket_fail(socket, errno);
}

static ssize_t receive_with_arrival(struct crier_socket *socket, void *out, size_t capacity)
{
    struct timespec stamp;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(stamp))];
    struct msghdr message = {.msg_iov = &(struct iovec){out, capacity},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof(control)};
    ssize_t size = recvmsg((int)socket->handle, &message, 0);
    if (size <= 0)
        return size;
    socket->arrival = 0;
#ifdef SO_TIMESTAMPNS
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (header != NULL && header->cmsg_type == SCM_TIMESTAMPNS) {
        memcpy(&stamp, CMSG_DATA(header), sizeof(stamp));
        socket->arrival = crier_system_now() - (crier_system_date() - seconds_of(stamp));
    }
#endif
    return size;
}

int crier_socket_read(struct crier_socket *socket, void *out, size_t capacity)
{
    ssize_t size = socket->wants_arrival ? receive_with_arrival(socket, out, capacity)
                                         : recv((int)socket->handle, out, capacity, 0);
    if (size != 0)
        return count_or_failure(socket, size);
    socket->problem = CRIER_END_OF_STREAM;
    return -1;
}

int crier_socket_write(struct crier_socket *socket, const struct span *spans, size_t count)
{
    struct iovec vectors[CRIER_MAX_WRITE_SPANS];
    assert(count <= CRIER_MAX_WRITE_SPANS);
    for (size_t i = 0; i < count; i++)
        vectors[i] = (struct iovec){(void *)spans[i].data, spans[i].size};
    /* The count is an int on some systems and a size_t on others. A byte converts to both. */
    struct msghdr message = {.msg_iov = vectors, .msg_iovlen = (uint8_t)count};
    return count_or_failure(socket, sendmsg((int)socket->handle, &message, SEND_FLAGS));
}

void crier_socket_close(struct crier_socket *socket)
{
    if (socket->is_open)
        close((int)socket->handle);
    socket->is_open = false;
}
