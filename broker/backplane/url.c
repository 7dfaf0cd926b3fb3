/*
 * url.c - the URL of a Redis server.
 */
#include "broker/backplane/url.h"

#include <event2/http.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum {
    REDIS_PORT = 6379,
    SENTINEL_PORT = 26379,
    MAX_DB_DIGITS = 9
};

static const char *decode_credential(char out[MAX_CREDENTIAL + 1], const char *text, size_t length)
{
    const char *problem = NULL;
    size_t size = 0;
    char *coded = strndup(text, length);
    char *plain = coded != NULL ? evhttp_uridecode(coded, 0, &size) : NULL;
    if (plain == NULL)
        problem = "out of memory";
    else if (size > MAX_CREDENTIAL || size != strlen(plain))
        problem = "a user or password has at most 1024 bytes, and no %00";
    else
        memcpy(out, plain, size + 1);
    free(plain);
    free(coded);
    return problem;
}

static const char *parse_credentials(struct redis_url *out, const char *text)
{
    if (text == NULL)
        return NULL;
    const char *colon = strchr(text, ':');
    if (colon == NULL || colon[1] == '\0')
        return "a password follows a colon, as in redis://:PASSWORD@HOST";
    const char *problem = decode_credential(out->user, text, (size_t)(colon - text));
    return problem != NULL ? problem
                           : decode_credential(out->password, colon + 1, strlen(colon + 1));
}

bool redis_url_set_server(struct redis_url *url, const char *host, int port)
{
    char shown[SHOWN_SIZE];
    snprintf(shown, sizeof(shown), strchr(host, ':') != NULL ? "[%s]:%d" : "%s:%d", host, port);
    bool is_change = strcmp(shown, url->shown) != 0;
    snprintf(url->shown, sizeof(url->shown), "%s", shown);
    snprintf(url->host, sizeof(url->host), "%s", host);
    snprintf(url->port, sizeof(url->port), "%d", port);
    return is_change;
}

static const char *parse_server(struct redis_url *out, const char *host, int port,
                                enum url_kind kind)
{
    if (host == NULL || host[0] == '\0' || strlen(host) > CRIER_MAX_HOST)
        return "it needs a host of 1 to 253 bytes, as in redis://127.0.0.1:6379";
    if (kind == URL_OF_MASTER && port >= 0)
        return "with sentinels, it has the master's name and no port, as in redis://mymaster";
    if (port == 0)
        return "the port must be a number from 1 to 65535";
    if (port < 0)
        port = kind == URL_OF_SENTINEL ? SENTINEL_PORT : REDIS_PORT;
    char bare[CRIER_MAX_HOST + 1];
    int bracket = host[0] == '[';
    snprintf(bare, sizeof(bare), "%.*s", (int)strlen(host) - 2 * bracket, host + bracket);
    redis_url_set_server(out, bare, port);
    if (kind == URL_OF_MASTER)
        snprintf(out->shown, sizeof(out->shown), "%s", bare);
    return NULL;
}

static const char *parse_db(struct redis_url *out, const struct evhttp_uri *uri)
{
    const char *path = evhttp_uri_get_path(uri);
    const char *digits = path + (path[0] == '/');
    if (digits[strspn(digits, "0123456789")] != '\0' || strlen(digits) > MAX_DB_DIGITS ||
        evhttp_uri_get_query(uri) != NULL || evhttp_uri_get_fragment(uri) != NULL)
        return "only the number of a database may follow the port, as in redis://HOST:6379/2";

    /* The number goes into the names of channels, so "/02" and "/2" must come out the same. */
    snprintf(out->db, sizeof(out->db), "%lu", strtoul(digits, NULL, 10));
    return NULL;
}

const char *redis_url_parse(struct redis_url *out, const char *text, enum url_kind kind)
{
    *out = (struct redis_url){0};
    out->uses_tls = strncasecmp(text, "rediss://", strlen("rediss://")) == 0;
    if (!out->uses_tls && strncasecmp(text, "redis://", strlen("redis://")) != 0)
        return "it must begin with redis:// or rediss://, as in redis://127.0.0.1:6379";

    struct evhttp_uri *uri = evhttp_uri_parse(text);
    if (uri == NULL)
        return "it must be redis://[[USER]:PASSWORD@]HOST[:PORT][/DB], with a port up to 65535 and "
               "a password's punctuation percent-encoded (%40 for @)";
    const char *problem =
        parse_server(out, evhttp_uri_get_host(uri), evhttp_uri_get_port(uri), kind);
    if (problem == NULL)
        problem = parse_db(out, uri);
    if (problem == NULL && kind == URL_OF_SENTINEL && strcmp(out->db, "0") != 0)
        problem = "a sentinel has no database";
    if (problem == NULL)
        problem = parse_credentials(out, evhttp_uri_get_userinfo(uri));
    evhttp_uri_free(uri);
    return problem;
}
