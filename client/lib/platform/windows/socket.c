/*
 * socket.c - sockets on Windows, through Winsock.
 */
#include "client/lib/platform/socket.h"

#include "client/lib/platform/native.h"

#include <assert.h>

/* FormatMessage() would need a buffer, and would answer in the user's language and code page. */
static const struct {
    int error;
    const char *text;
} problems[] = {
    {WSAEACCES, "Permission denied"},
    {WSAEADDRINUSE, "Address already in use"},
    {WSAEADDRNOTAVAIL, "Cannot assign requested address"},
    {WSAEAFNOSUPPORT, "Address family not supported"},
    {WSAECONNABORTED, "Connection aborted"},
    {WSAECONNREFUSED, "Connection refused"},
    {WSAECONNRESET, "Connection reset by peer"},
    {WSAEHOSTDOWN, "Host is down"},
    {WSAEHOSTUNREACH, "No route to host"},
    {WSAEINVAL, "Invalid argument"},
    {WSAEMFILE, "Too many open sockets"},
    {WSAENETDOWN, "Network is down"},
    {WSAENETRESET, "Network dropped the connection"},
    {WSAENETUNREACH, "Network is unreachable"},
    {WSAENOBUFS, "No buffer space available"},
    {WSAENOTCONN, "Socket is not connected"},
    {WSAETIMEDOUT, "Connection timed out"},
    {WSAHOST_NOT_FOUND, "Name not known"},
    {WSANO_DATA, "No address associated with the name"},
    {WSANO_RECOVERY, "Permanent failure in name resolution"},
    {WSATRY_AGAIN, "Temporary failure in name resolution"},
    {WSA_NOT_ENOUGH_MEMORY, "Cannot allocate memory"},
};

int crier_socket_fail(struct crier_socket *socket, int error)
{
    socket->problem = "Winsock reported an unusual error";
    for (size_t i = 0; i < sizeof(problems) / sizeof(*problems); i++)
        if (problems[i].error == error)
            socket->problem = problems[i].text;
    return -1;
}

/* The results of getaddrinfo() are Winsock codes. */
int crier_socket_fail_lookup(struct crier_socket *socket, int status, int error)
{
    (void)error;
    return crier_socket_fail(socket, status);
}

static SOCKET handle_of(const struct crier_socket *socket)
{
    return (SOCKET)socket->handle;
}

static bool open_socket(struct crier_socket *out, int family, int type)
{
    SOCKET handle =
        WSASocketW(family, type, 0, NULL, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    *out = (struct crier_socket){.is_open = handle != INVALID_SOCKET, .handle = (intptr_t)handle};
    return out->is_open && ioctlsocket(handle, (long)FIONBIO, &(u_long){1}) == 0;
}

/* Windows has no socketpair(), so each end gets a port on the loopback interface. */
static bool connect_pair(struct crier_socket ends[2])
{
    struct sockaddr_in addresses[2];
    for (int i = 0; i < 2; i++) {
        addresses[i] = (struct sockaddr_in){.sin_family = AF_INET};
        addresses[i].sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        struct sockaddr *address = (struct sockaddr *)&addresses[i];
        int size = sizeof(addresses[i]);
        if (!open_socket(&ends[i], AF_INET, SOCK_DGRAM) ||
            bind(handle_of(&ends[i]), address, size) != 0 ||
            getsockname(handle_of(&ends[i]), address, &size) != 0)
            return false;
    }
    for (int i = 0; i < 2; i++)
        if (connect(handle_of(&ends[i]), (struct sockaddr *)&addresses[!i], sizeof(*addresses)) !=
            0)
            return false;
    return true;
}

bool crier_socket_open_pair(struct crier_socket ends[2])
{
    if (!connect_pair(ends)) {
        crier_socket_fail(&ends[0], WSAGetLastError());
        return false;
    }
    /* Until the port was connected, any program on this machine could send to it. */
    char byte;
    while (recv(handle_of(&ends[0]), &byte, 1, 0) >= 0 || WSAGetLastError() == WSAEMSGSIZE)
        continue;
    return true;
}

bool crier_socket_connect(struct crier_socket *socket, const struct crier_endpoint *endpoint)
{
    struct sockaddr_storage address;
    memcpy(&address, endpoint->address, sizeof(address));
    if (open_socket(socket, address.ss_family, SOCK_STREAM)) {
        if (address.ss_family != AF_UNIX)
            setsockopt(handle_of(socket), IPPROTO_TCP, TCP_NODELAY, (const char *)&(int){1},
                       sizeof(int));
        if (connect(handle_of(socket), (struct sockaddr *)&address, (int)endpoint->size) == 0 ||
            WSAGetLastError() == WSAEWOULDBLOCK)
            return true;
    }
    crier_socket_fail(socket, WSAGetLastError());
    crier_socket_close(socket);
    return false;
}

/* Before Windows 10 version 2004, WSAPoll() does not report a failed connection. select() does. */
int crier_socket_check_connected(struct crier_socket *socket)
{
    fd_set connected = {1, {handle_of(socket)}}, failed = connected;
    if (select(0, NULL, &connected, &failed, &(struct timeval){0}) <= 0)
        return 0;
    int error;
    if (getsockopt(handle_of(socket), SOL_SOCKET, SO_ERROR, (char *)&error, &(int){sizeof(error)}))
        error = WSAGetLastError();
    return error == 0 ? 1 : crier_socket_fail(socket, error);
}

static int retry_or_fail(struct crier_socket *socket)
{
    int error = WSAGetLastError();
    return error == WSAEWOULDBLOCK ? 0 : crier_socket_fail(socket, error);
}

int crier_socket_read(struct crier_socket *socket, void *out, size_t capacity)
{
    int size = recv(handle_of(socket), out, (int)capacity, 0);
    if (size != 0)
        return size > 0 ? size : retry_or_fail(socket);
    socket->problem = CRIER_END_OF_STREAM;
    return -1;
}

int crier_socket_write(struct crier_socket *socket, const struct span *spans, size_t count)
{
    WSABUF buffers[CRIER_MAX_WRITE_SPANS];
    assert(count <= CRIER_MAX_WRITE_SPANS);
    for (size_t i = 0; i < count; i++)
        buffers[i] = (WSABUF){.len = (ULONG)spans[i].size, .buf = (char *)spans[i].data};
    DWORD sent;
    if (WSASend(handle_of(socket), buffers, (DWORD)count, &sent, 0, NULL, NULL) != 0)
        return retry_or_fail(socket);
    return (int)sent;
}

void crier_socket_close(struct crier_socket *socket)
{
    if (socket->is_open)
        closesocket(handle_of(socket));
    socket->is_open = false;
}
