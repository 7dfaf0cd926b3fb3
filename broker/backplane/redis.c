/*
 * redis.c - one connection to Redis.
 */
#include "broker/backplane/redis.h"

#include "broker/base/minmax.h"

#include <assert.h>
#include <errno.h>
#include <event2/buffer.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdio.h>
#include <unistd.h>

enum {
    /* hiredis moves its unparsed input after each KiB that it parses, so reads are small. */
    READ_CHUNK = 16 << 10,
    TLS_RECORD = SSL3_RT_MAX_PLAIN_LENGTH,
    MAX_RECORDS_PER_FLUSH = 32,
    MAX_READS_PER_PASS = 16,
    MAX_KEPT_INPUT = 512 << 10,     /* hiredis frees an empty input buffer that is larger. */
    MIN_UNCOPIED_COMMAND = 4 << 10, /* Smaller commands are copied, so that they share a write. */
};

_Static_assert(READ_CHUNK >= TLS_RECORD, "a read must leave no input inside OpenSSL");

static void set_problem(struct redis *redis, const char *problem)
{
    if (redis->problem[0] == '\0')
        snprintf(redis->problem, sizeof(redis->problem), "%s", problem);
    event_active(redis->wake, 0, 0);
}

/* `error` is errno, or 0 at the end of the input. Redis hangs up when TLS is not as it wants. */
static void set_socket_problem(struct redis *redis, int error)
{
    if (!redis->has_answered && (error == 0 || error == ECONNRESET || error == EPIPE))
        set_problem(redis, redis->tls != NULL
                               ? "Redis closed the connection at once; it may want a backplane-cert"
                               : "Redis closed the connection at once; it may want rediss://");
    else
        set_problem(redis, error != 0 ? strerror(error) : "Redis closed the connection");
}

static void await_writable(struct redis *redis)
{
    if (event_add(redis->writable, NULL) < 0)
        set_problem(redis, strerror(errno));
}

/* Call this when SSL_read() or SSL_write() has moved no byte. */
static void handle_tls_result(struct redis *redis, int result)
{
    int system_error = errno, error = SSL_get_error(redis->tls, result);
    long verdict = SSL_get_verify_result(redis->tls);
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    char text[sizeof(redis->problem)];
    if (error == SSL_ERROR_WANT_WRITE) {
        await_writable(redis);
    } else if (error == SSL_ERROR_SYSCALL || error == SSL_ERROR_ZERO_RETURN) {
        set_socket_problem(redis, error == SSL_ERROR_SYSCALL ? system_error : 0);
    } else if (verdict != X509_V_OK) {
        snprintf(text, sizeof(text), "its certificate is not trusted: %s",
                 X509_verify_cert_error_string(verdict));
        redis->has_answered = true;
        set_problem(redis, text);
    } else if (error != SSL_ERROR_WANT_READ) {
        snprintf(text, sizeof(text), "TLS failed: %s", reason != NULL ? reason : "unknown error");
        set_problem(redis, text);
    }
    ERR_clear_error(); /* The clients' connections share this thread's queue of errors. */
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct redis *redis = context;
    if (redis->next != NULL)
        event_del(redis->readable);
    redis->reads_left = MAX_READS_PER_PASS;
    event_active(redis->wake, 0, 0);
}

static void on_writable(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct redis *redis = context;
    redis->silent_ticks = 0;
    redis_flush(redis);
}

void redis_open(struct redis *redis, const struct addrinfo *address, struct event *wake)
{
    *redis = (struct redis){.wake = wake};
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        set_problem(redis, strerror(errno));
        return;
    }
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));

    redis->readable = event_new(event_get_base(wake), fd, EV_READ | EV_PERSIST, on_readable, redis);
    redis->writable = event_new(event_get_base(wake), fd, EV_WRITE, on_writable, redis);
    redis->output = evbuffer_new();
    redis->reader = redisReaderCreate();
    if (redis->reader != NULL)
        redis->reader->maxbuf = MAX_KEPT_INPUT;
    if (redis->readable == NULL)
        close(fd);
    if (redis->readable == NULL || redis->writable == NULL || redis->output == NULL ||
        redis->reader == NULL)
        set_problem(redis, strerror(ENOMEM));
    else if ((connect(fd, address->ai_addr, address->ai_addrlen) < 0 && errno != EINPROGRESS) ||
             event_add(redis->readable, NULL) < 0)
        set_problem(redis, strerror(errno));
}

static bool is_usable(const struct redis *redis)
{
    return redis->readable != NULL && redis->problem[0] == '\0';
}

/* A certificate lists addresses apart from names, and an address is not sent as a server name. */
static bool expect_host(SSL *tls, const char *host)
{
    return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), host) == 1 ||
           (SSL_set1_host(tls, host) == 1 && SSL_set_tlsext_host_name(tls, host) == 1);
}

void redis_start_tls(struct redis *redis, SSL_CTX *context, const char *host)
{
    if (!is_usable(redis))
        return;
    redis->tls = SSL_new(context);
    if (redis->tls != NULL && SSL_set_fd(redis->tls, event_get_fd(redis->readable)) == 1 &&
        expect_host(redis->tls, host)) {
        SSL_set_mode(redis->tls, SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
        SSL_set_connect_state(redis->tls);
    } else {
        set_problem(redis, strerror(ENOMEM));
    }
    ERR_clear_error();
}

void redis_close(struct redis *redis)
{
    SSL_free(redis->tls);
    if (redis->writable != NULL)
        event_free(redis->writable);
    if (redis->readable != NULL) {
        int fd = event_get_fd(redis->readable);
        event_free(redis->readable);
        close(fd);
    }
    if (redis->output != NULL)
        evbuffer_free(redis->output);
    if (redis->reader != NULL)
        redisReaderFree(redis->reader);
    freeReplyObject(redis->next);
    *redis = (struct redis){0};
}

char *redis_format(size_t *size, const struct span *words, size_t count)
{
    assert(count <= MAX_COMMAND_WORDS);
    const char *texts[MAX_COMMAND_WORDS];
    size_t sizes[MAX_COMMAND_WORDS];
    for (size_t i = 0; i < count; i++) {
        texts[i] = words[i].size > 0 ? (const char *)words[i].data : "";
        sizes[i] = words[i].size;
    }
    char *command;
    long long length = redisFormatCommandArgv(&command, (int)count, texts, sizes);
    *size = length > 0 ? (size_t)length : 0;
    return length > 0 ? command : NULL;
}

static void free_command(const void *bytes, size_t size, void *command)
{
    (void)bytes;
    (void)size;
    redisFreeCommand(command);
}

void redis_send_formatted(struct redis *redis, char *command, size_t size)
{
    if (is_usable(redis) && command != NULL && size >= MIN_UNCOPIED_COMMAND &&
        evbuffer_add_reference(redis->output, command, size, free_command, command) == 0)
        return;
    if (is_usable(redis) && (command == NULL || evbuffer_add(redis->output, command, size) < 0))
        set_problem(redis, strerror(ENOMEM));
    redisFreeCommand(command);
}

void redis_send(struct redis *redis, const struct span *words, size_t count)
{
    size_t size;
    char *command = redis_format(&size, words, count);
    redis_send_formatted(redis, command, size);
}

/* A write that is tried again begins with the same bytes, as OpenSSL requires. */
static void write_records(struct redis *redis)
{
    for (int records = 0; records < MAX_RECORDS_PER_FLUSH; records++) {
        size_t size = MIN(evbuffer_get_length(redis->output), TLS_RECORD);
        if (size == 0)
            return;
        const uint8_t *bytes = evbuffer_pullup(redis->output, (ev_ssize_t)size);
        if (bytes == NULL) {
            set_problem(redis, strerror(ENOMEM));
            return;
        }
        int written = SSL_write(redis->tls, bytes, (int)size);
        if (written <= 0) {
            handle_tls_result(redis, written);
            return;
        }
        evbuffer_drain(redis->output, (size_t)written);
    }
    await_writable(redis);
}

void redis_flush(struct redis *redis)
{
    if (!is_usable(redis) || evbuffer_get_length(redis->output) == 0 ||
        event_pending(redis->writable, EV_WRITE, NULL))
        return;
    if (redis->tls != NULL)
        write_records(redis);
    else if (evbuffer_write(redis->output, event_get_fd(redis->writable)) < 0 && errno != EAGAIN)
        set_socket_problem(redis, errno);
    else if (evbuffer_get_length(redis->output) > 0)
        await_writable(redis);
}

size_t redis_unsent_bytes(const struct redis *redis)
{
    return redis->output != NULL ? evbuffer_get_length(redis->output) : 0;
}

size_t redis_input_bytes(const struct redis *redis)
{
    return redis->reader != NULL ? redis->reader->len : 0;
}

static void read_chunk(struct redis *redis)
{
    char chunk[READ_CHUNK];
    ssize_t size = redis->tls != NULL ? SSL_read(redis->tls, chunk, sizeof(chunk))
                                      : read(event_get_fd(redis->readable), chunk, sizeof(chunk));

    /* A short read has emptied a socket, but under TLS it is only one record. */
    bool may_have_more = redis->tls != NULL ? size > 0 : size == sizeof(chunk);
    redis->reads_left = may_have_more ? redis->reads_left - 1 : 0;
    if (size > 0) {
        redis->silent_ticks = 0;
        redis->has_answered = true;
        redisReaderFeed(redis->reader, chunk, (size_t)size); /* A failure stays with the reader. */
    } else if (redis->tls != NULL) {
        handle_tls_result(redis, (int)size);
    } else if (size == 0 || errno != EAGAIN) {
        set_socket_problem(redis, size == 0 ? 0 : errno);
    }
}

const redisReply *redis_peek(struct redis *redis)
{
    while (redis->next == NULL && is_usable(redis)) {
        void *reply = NULL;
        if (redisReaderGetReply(redis->reader, &reply) != REDIS_OK)
            set_problem(redis, redis->reader->err == REDIS_ERR_OOM
                                   ? strerror(ENOMEM)
                                   : "the server at that address is not Redis");
        else if (reply != NULL)
            redis->next = reply;
        else if (redis->reads_left > 0)
            read_chunk(redis);
        else
            break;
    }
    return redis->next;
}

void redis_pop(struct redis *redis)
{
    freeReplyObject(redis->next);
    redis->next = NULL;
    if (!event_pending(redis->readable, EV_READ, NULL) && event_add(redis->readable, NULL) < 0)
        set_problem(redis, strerror(errno));
}

struct span redis_text(const redisReply *reply)
{
    if (reply == NULL || reply->type != REDIS_REPLY_STRING)
        return span_of("");
    return (struct span){(const uint8_t *)reply->str, reply->len};
}

uint64_t redis_number(const redisReply *reply)
{
    bool positive = reply != NULL && reply->type == REDIS_REPLY_INTEGER && reply->integer > 0;
    return positive ? (uint64_t)reply->integer : 0;
}

const redisReply *redis_element(const redisReply *reply, size_t index)
{
    bool present = reply != NULL && reply->type == REDIS_REPLY_ARRAY && index < reply->elements;
    return present ? reply->element[index] : NULL;
}
