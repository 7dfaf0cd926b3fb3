/*
 * dialer.c - reaching the server that a URL names: its addresses, TLS, and logging in.
 */
#include "broker/backplane/dialer.h"

#include <errno.h>
#include <stdio.h>

static void forget_addresses(struct dialer *dialer)
{
    if (dialer->addresses != NULL)
        freeaddrinfo(dialer->addresses);
    dialer->addresses = dialer->address = NULL;
}

static void on_resolved(void *context, struct addrinfo *addresses, const char *problem)
{
    struct dialer *dialer = context;
    dialer->lookup = NULL;
    if (addresses == NULL) {
        char cause[CAUSE_SIZE];
        snprintf(cause, sizeof(cause), "its name is not found: %s", problem);
        dialer->resolved(dialer, cause);
        return;
    }
    forget_addresses(dialer);
    dialer->addresses = dialer->address = addresses;
    dialer->resolved(dialer, NULL);
}

void dialer_resolve(struct dialer *dialer)
{
    const struct redis_url *url = dialer->url;
    struct addrinfo *numeric = lookup_numeric(url->host, url->port);
    if (numeric != NULL) {
        on_resolved(dialer, numeric, NULL);
        return;
    }
    dialer->lookup =
        lookup_start(event_get_base(dialer->wake), url->host, url->port, on_resolved, dialer);
    if (dialer->lookup == NULL)
        on_resolved(dialer, NULL, strerror(errno));
}

void dialer_cancel(struct dialer *dialer)
{
    lookup_cancel(dialer->lookup);
    dialer->lookup = NULL;
}

void dialer_free(struct dialer *dialer)
{
    dialer_cancel(dialer);
    forget_addresses(dialer);
}

size_t dialer_connect(const struct dialer *dialer, struct redis *redis)
{
    const struct redis_url *url = dialer->url;
    struct span auth = span_of("AUTH"), user = span_of(url->user);
    struct span password = span_of(url->password);
    redis_open(redis, dialer->address, dialer->wake);
    if (url->uses_tls)
        redis_start_tls(redis, dialer->tls, url->host);
    if (user.size > 0)
        redis_send(redis, (struct span[]){auth, user, password}, 3);
    else if (password.size > 0)
        redis_send(redis, (struct span[]){auth, password}, 2);
    return password.size > 0;
}

bool dialer_try_next(struct dialer *dialer, const struct redis *redis)
{
    if (redis->wake == NULL || redis->has_answered || dialer->address->ai_next == NULL)
        return false;
    dialer->address = dialer->address->ai_next;
    return true;
}

void dialer_describe_error(char out[CAUSE_SIZE], const struct dialer *dialer, const char *error,
                           bool is_logging_in)
{
    static const struct {
        const char *start, *meaning;
    } known[] = {
        {"WRONGPASS", "wrong password, or wrong user"},
        {"NOAUTH", "Redis wants a password, and the URL has none"},
        {"ERR AUTH", "the URL has a password, and Redis wants none"},
        {"DROPPED", "Redis closed the connection"},
    };
    for (size_t i = 0; i < sizeof(known) / sizeof(*known); i++) {
        if (span_starts_with(span_of(error), span_of(known[i].start))) {
            snprintf(out, CAUSE_SIZE, "%s", known[i].meaning);
            return;
        }
    }
    /* A server that does not know AUTH quotes its arguments back. */
    bool may_quote_password = dialer->url->password[0] != '\0' && is_logging_in;
    snprintf(out, CAUSE_SIZE, "Redis says: %.*s",
             (int)strcspn(error, may_quote_password ? "'`\"" : ""), error);
}
