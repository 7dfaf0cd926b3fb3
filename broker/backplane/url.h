/*
 * url.h - redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DB], parsed and not resolved.
 */
#ifndef CRIER_BACKPLANE_URL_H
#define CRIER_BACKPLANE_URL_H

#include "proto/address.h"

enum {
    MAX_CREDENTIAL = 1024,
    SHOWN_SIZE = CRIER_MAX_HOST + sizeof("[]:65535"),
    NUMBER_TEXT_SIZE = sizeof("18446744073709551615")
};

struct redis_url {
    char user[MAX_CREDENTIAL + 1], password[MAX_CREDENTIAL + 1]; /* Decoded; empty if absent. */
    char host[CRIER_MAX_HOST + 1];                               /* Without brackets. */
    char port[NUMBER_TEXT_SIZE], db[NUMBER_TEXT_SIZE];
    char shown[SHOWN_SIZE]; /* The part of the URL that may be logged. */
    bool uses_tls;
};

enum url_kind {
    URL_OF_SERVER,
    URL_OF_SENTINEL,
    URL_OF_MASTER, /* Its host is the name by which the sentinels know the master. */
};

/* Returns NULL or the problem, which never quotes the URL: any part may be a password. */
const char *redis_url_parse(struct redis_url *out, const char *text, enum url_kind kind);

/* Point the URL at a host of at most CRIER_MAX_HOST bytes. Returns whether that is a change. */
bool redis_url_set_server(struct redis_url *url, const char *host, int port);

#endif
