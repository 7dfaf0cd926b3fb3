#include "tests/broker/backplane/rig.h"

#include <hiredis/hiredis.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_ARGUMENTS = 32,
    MAX_ANSWER = 64 << 10,
};

static const char *const *joined(const char *const *first, const char *const *second)
{
    const char **all = scratch_alloc(MAX_ARGUMENTS * sizeof(*all)), **end = all;
    while (*first != NULL)
        *end++ = *first++;
    while (*second != NULL)
        *end++ = *second++;
    return all;
}

struct redis *redis_reserve(void)
{
    struct redis *redis = scratch_alloc(sizeof(*redis));
    redis->port = loopback_reserve_port();
    redis->address = loopback_address(redis->port);
    redis->url = textf("redis://%s", redis->address);
    return redis;
}

struct redis *redis_reserve_tls(const struct certificate *authority,
                                const struct certificate *certificate)
{
    struct redis *redis = redis_reserve();
    redis->tls_port = loopback_reserve_port();
    redis->url = textf("rediss://%s", loopback_address(redis->tls_port));
    redis->authority = authority;
    redis->certificate = certificate;
    return redis;
}

struct redis *redis_start(struct redis *redis, const char *const *flags)
{
    redis->directory = temp_dir();
    const char *program = getenv("REDIS_SERVER");
    const char *const *argv =
        joined(STRINGS(program != NULL ? program : "redis-server", redis->config),
               STRINGS("--bind", "127.0.0.1", "--port", textf("%d", redis->port), "--save", "",
                       "--dir", redis->directory));
    if (redis->tls_port != 0)
        argv = joined(argv, STRINGS("--tls-port", textf("%d", redis->tls_port), "--tls-cert-file",
                                    redis->certificate->file, "--tls-key-file",
                                    redis->certificate->key_file, "--tls-ca-cert-file",
                                    redis->authority->file));
    redis->process = process_start(&(struct command){.argv = joined(argv, flags)});
    process_await_output(redis->process,
                         redis->config != NULL ? "+monitor" : "Ready to accept connections");
    return redis;
}

static const char *scalar_text(const redisReply *reply)
{
    if (reply->type == REDIS_REPLY_INTEGER)
        return textf("%lld", reply->integer);
    return textf("%s", reply->str != NULL ? reply->str : "");
}

const char *redis_ask(const struct redis *redis, const char *format, ...)
{
    redisContext *connection = redisConnect("127.0.0.1", redis->port);
    va_list args;
    va_start(args, format);
    redisReply *reply = redisvCommand(connection, format, args);
    va_end(args);
    require(reply != NULL, "%s: %s", format, connection->errstr);
    require(reply->type != REDIS_REPLY_ERROR, "%s: %s", format, reply->str);

    const char *text = scalar_text(reply);
    for (size_t i = 0; i < reply->elements; i++)
        text = textf("%s%s\n", text, scalar_text(reply->element[i]));
    freeReplyObject(reply);
    redisFree(connection);
    return text;
}

long redis_calls(const struct redis *redis, const char *command)
{
    const char *label = textf("cmdstat_%s:calls=", command);
    const char *line = strstr(redis_ask(redis, "INFO commandstats"), label);
    return line != NULL ? strtol(line + strlen(label), NULL, 10) : 0;
}

struct crierd *broker_launch(const char *url, const char *const *flags)
{
    return crierd_start(&(struct command){.argv = joined(STRINGS("--backplane", url), flags)});
}

struct crierd *await_health(struct crierd *broker, const char *health)
{
    struct peer *peer = peer_open(broker->address, "{}");
    eventually(
        strcmp(json_text_at(peer_ask(peer, "[7, 1, 'broker']", "[64, 1, {}]"), "/2/backplane"),
               health) == 0);
    peer_close(peer);
    return broker;
}

struct rig rig_start(struct redis *redis, const char *const *flags)
{
    struct rig rig = {.redis = redis};
    rig.east = await_health(broker_launch(redis->url, flags), "ok");
    rig.west = await_health(broker_launch(redis->url, flags), "ok");
    rig.ann = peer_open(rig.east->address, "{'name': 'ann'}");
    rig.bob = peer_open(rig.west->address, "{'name': 'bob'}");
    return rig;
}

struct rig rig_start_relayed(struct redis *redis, struct relay *relay, const char *const *flags)
{
    struct rig rig = {.redis = redis};
    rig.east = await_health(broker_launch(textf("redis://%s", relay_address(relay)), flags), "ok");
    rig.west = JOIN(redis->url, NULL);
    rig.ann = peer_open(rig.east->address, "{'name': 'ann'}");
    rig.bob = peer_open(rig.west->address, "{'name': 'bob'}");
    return rig;
}

void rig_stop(struct rig *rig)
{
    peer_close(rig->ann);
    peer_close(rig->bob);
    crierd_stop(rig->east);
    crierd_stop(rig->west);
}

const char *ask_metrics_port(int port, const char *path)
{
    const char *request = textf("GET %s HTTP/1.0\r\n\r\n", path);
    int fd = loopback_connect(loopback_address(port));
    require(write(fd, request, strlen(request)) > 0, "cannot ask for %s", path);
    char *answer = scratch_alloc(MAX_ANSWER + 1);
    for (size_t size = 0; read(fd, answer + size, MAX_ANSWER - size) > 0;)
        size = strlen(answer);
    close(fd);
    return answer;
}

void subscribe(struct peer *peer, const char *pattern)
{
    peer_send(peer, "[2, 1, '%s']", pattern);
    peer_expect(peer, "[64, 1, 0]");
}

void send_copies(struct peer *peer, size_t count, const char *frame)
{
    struct crier_buffer one = {0}, all = {0};
    json_pack_frame(&one, frame);
    for (size_t i = 0; i < count; i++)
        crier_buffer_append(&all, crier_buffer_span(&one));
    peer_send_bytes(peer, crier_buffer_span(&all));
    crier_buffer_free(&one);
    crier_buffer_free(&all);
}

long long store(struct peer *peer, const char *topic, const char *options)
{
    peer_send(peer, "[5, 1, '%s', [], {'meta': true%s%s}]", topic, *options ? ", " : "", options);
    return json_int_at(peer_expect(peer, "[64, 1, {}]"), "/2/version");
}

bool cache_left_nothing(const struct redis *redis)
{
    return strcmp(redis_ask(redis, "DBSIZE"), "3") == 0 &&
           strcmp(redis_ask(redis, "EXISTS crier:1:shapes crier:2:retired"), "2") == 0 &&
           strcmp(redis_ask(redis, "HKEYS crier:2:records"), "version\n") == 0;
}

void fill_cache(struct peer *peer, const char *parent, int count)
{
    for (int i = 0; i < count; i++)
        peer_send(peer, "[5, 0, '%s/%04d', [%d]]", parent, i, i);
    peer_expect_nothing(peer);
}

size_t await_gap(struct peer *peer)
{
    size_t others = 0;
    for (json_object *frame; !json_matches(frame = peer_receive(peer), GAP_OF_NIL); others++)
        require(frame != NULL, "the broker closed the connection");
    return others;
}
