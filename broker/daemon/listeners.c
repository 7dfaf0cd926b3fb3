/*
 * listeners.c - accept connections, and hand them to the server.
 *
 * A connection that cannot be accepted leaves its listener readable, which would spin the loop.
 * So when descriptors run out all listeners rest, and newcomers wait in the kernel's queue.
 */
#include "broker/daemon/listeners.h"

#include "broker/daemon/descriptors.h"

#include <errno.h>
#include <event2/listener.h>
#include <stdlib.h>

static const struct timeval REST = {.tv_usec = 50000};

struct listener {
    struct listeners *all;
    struct evconnlistener *socket;
    bool tls;
};

struct listeners {
    struct server *server;
    SSL_CTX *const *tls;
    struct logger *logger;
    struct event *rest_over;
    size_t count;
    struct listener at[MAX_ENDPOINTS];
};

static void rest(struct listeners *listeners, int error)
{
    log_line(listeners->logger, LOG_LEVEL_WARNING, "new connections must wait: %s",
             strerror(error));
    for (size_t i = 0; i < listeners->count; i++)
        evconnlistener_disable(listeners->at[i].socket);
    evtimer_add(listeners->rest_over, &REST);
}

static bool have_room(const struct listeners *listeners)
{
    return descriptors_have_room(evconnlistener_get_fd(listeners->at[0].socket));
}

static void on_rest_over(evutil_socket_t fd, short events, void *context)
{
    (void)fd, (void)events;
    struct listeners *listeners = context;
    if (!have_room(listeners)) {
        evtimer_add(listeners->rest_over, &REST);
        return;
    }
    for (size_t i = 0; i < listeners->count; i++)
        evconnlistener_enable(listeners->at[i].socket);
}

static void on_accept(struct evconnlistener *socket, evutil_socket_t fd, struct sockaddr *peer,
                      int peer_size, void *context)
{
    (void)socket, (void)peer_size;
    struct listener *listener = context;
    struct listeners *listeners = listener->all;
    server_adopt(listeners->server, fd, peer, listener->tls ? *listeners->tls : NULL);
    if (!have_room(listeners))
        rest(listeners, EMFILE);
}

static void on_accept_error(struct evconnlistener *socket, void *context)
{
    (void)socket;
    struct listener *listener = context;
    rest(listener->all, errno);
}

static bool add_listener(struct listeners *listeners, const struct endpoint *endpoint)
{
    struct listener *listener = &listeners->at[listeners->count];
    *listener = (struct listener){.all = listeners, .tls = endpoint->tls};
    listener->socket = evconnlistener_new(server_loop(listeners->server), on_accept, listener,
                                          LEV_OPT_CLOSE_ON_EXEC, 0, endpoint->fd);
    if (listener->socket == NULL)
        return false;
    evconnlistener_set_error_cb(listener->socket, on_accept_error);
    listeners->count++;
    return true;
}

struct listeners *listeners_new(const struct endpoints *endpoints, struct server *server,
                                SSL_CTX *const *tls, struct logger *logger)
{
    struct listeners *listeners = malloc(sizeof(*listeners));
    if (listeners == NULL)
        return NULL;
    *listeners = (struct listeners){.server = server, .tls = tls, .logger = logger};
    listeners->rest_over = evtimer_new(server_loop(server), on_rest_over, listeners);
    if (listeners->rest_over == NULL)
        goto fail;
    for (size_t i = 0; i < endpoints->count; i++)
        if (endpoints->at[i].fd >= 0 && !add_listener(listeners, &endpoints->at[i]))
            goto fail;
    return listeners;
fail:
    listeners_free(listeners);
    return NULL;
}

void listeners_free(struct listeners *listeners)
{
    if (listeners == NULL)
        return;
    for (size_t i = 0; i < listeners->count; i++)
        evconnlistener_free(listeners->at[i].socket);
    if (listeners->rest_over != NULL)
        event_free(listeners->rest_over);
    free(listeners);
}
