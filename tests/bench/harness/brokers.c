/*
 * brokers.c - how each broker is run.
 *
 * A peer gets its best settings: no output limits, statistics, logs or snapshots, and
 * TCP_NODELAY, which only Mosquitto must be asked for. crierd runs on its defaults.
 */
#include "tests/bench/generator/dialect.h"
#include "tests/bench/harness/server.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Returns a broker's `settings` for TLS, once the files that they name are there; or else "". */
static const char *if_tls(const struct server *server, const char *settings_for_tls)
{
    if (!server->tls && !server->entrant->uses_tls)
        return "";
    if (system("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 30 "
               "-subj /CN=localhost -keyout key.pem -out cert.pem 2>>" LOG_FILE) != 0)
        fail("the openssl command could not make a certificate");
    return settings_for_tls;
}

static char *crier_arguments(const struct server *server)
{
    char backplane[48] = "";
    if (server->backplane != NULL)
        snprintf(backplane, sizeof(backplane), " --backplane redis://127.0.0.1:%u",
                 server->backplane->port);
    const char *scheme = server->entrant->uses_websocket ? "ws://"
                         : server->entrant->uses_tls     ? "tls://"
                                                         : "";
    return text_of("--listen %s127.0.0.1:%u%s%s%s%s %s", scheme, server->port, backplane,
                   server->durable ? " --data-dir data --max-cache 1G" : "",
                   server->tls ? text_of(" --listen tls://127.0.0.1:%u", server->tls_port) : "",
                   if_tls(server, " --tls-cert cert.pem --tls-key key.pem"),
                   server->options != NULL ? server->options : "");
}

static char *nats_arguments(const struct server *server)
{
    /* Go collects less often at 400. Beyond that, the heap outgrows the caches and it slows. */
    setenv("GOGC", server->saves_memory ? "50" : "400", true);
    const char *listener =
        server->entrant->uses_websocket
            ? text_of("listen: 127.0.0.1:-1\nwebsocket { listen: \"127.0.0.1:%u\", no_tls: true }",
                      server->port)
            : text_of("listen: 127.0.0.1:%u", server->port);
    write_text_file("nats.conf",
                    text_of("%s\n%s"
                            "max_pending: 2GB\n"
                            "write_deadline: \"60s\"\n"
                            "ping_interval: \"1h\"\n"
                            "no_sys_acc: true\n",
                            listener,
                            if_tls(server, "tls { cert_file: cert.pem, key_file: key.pem }\n")));
    return text_of("--config nats.conf");
}

static char *redis_arguments(const struct server *server)
{
    return text_of("--bind 127.0.0.1 %s--port %u --save '' --loglevel warning --maxclients 12000 "
                   "--tcp-backlog 4096 --client-output-buffer-limit pubsub 0 0 0 "
                   "--latency-tracking no --slowlog-log-slower-than -1 %s",
                   if_tls(server, text_of("--tls-port %u --tls-cert-file cert.pem --tls-key-file "
                                          "key.pem --tls-auth-clients no ",
                                          server->port)),
                   server->entrant->uses_tls ? 0 : server->port,
                   server->durable
                       ? "--appendonly yes --appendfsync always --auto-aof-rewrite-percentage 0"
                       : "");
}

static char *mosquitto_arguments(const struct server *server)
{
    const struct passwd *user = getpwuid(geteuid()); /* Mosquitto would drop root otherwise. */
    write_text_file("mosquitto.conf",
                    text_of("listener %u 127.0.0.1\n%s"
                            "user %s\n"
                            "allow_anonymous true\n"
                            "set_tcp_nodelay true\n"
                            "max_queued_messages 0\n"
                            "max_inflight_messages 0\n"
                            "sys_interval 0\n"
                            "log_type error\n",
                            server->port, if_tls(server, "certfile cert.pem\nkeyfile key.pem\n"),
                            user != NULL ? user->pw_name : "nobody"));
    return text_of("-c mosquitto.conf");
}

static char *zeromq_arguments(const struct server *server)
{
    return text_of("tcp://127.0.0.1:%u tcp://127.0.0.1:%u", server->port, server->subscriber_port);
}

static char *relay_arguments(const struct server *server)
{
    return text_of("%u %u", server->port, server->entrant->gather_ms);
}

const struct broker broker_crier = {
    .name = "crier",
    .kind = BROKER_OURS,
    .dialect = &dialect_crier,
    .version_option = "--version",
    .arguments = crier_arguments,
};

const struct broker broker_nats = {
    .name = "nats",
    .kind = BROKER_PEER,
    .dialect = &dialect_nats,
    .program = "nats-server",
    .version_option = "--version",
    .arguments = nats_arguments,
};

const struct broker broker_redis = {
    .name = "redis",
    .kind = BROKER_PEER,
    .dialect = &dialect_redis,
    .program = "redis-server",
    .version_option = "--version",
    .arguments = redis_arguments,
};

const struct broker broker_valkey = {
    .name = "valkey",
    .kind = BROKER_PEER,
    .dialect = &dialect_redis,
    .program = "valkey-server",
    .version_option = "--version",
    .arguments = redis_arguments,
};

const struct broker broker_mosquitto = {
    .name = "mosquitto",
    .kind = BROKER_PEER,
    .dialect = &dialect_mqtt,
    .program = "mosquitto",
    .version_option = "--help",
    .arguments = mosquitto_arguments,
};

const struct broker broker_zeromq = {
    .name = "zeromq",
    .kind = BROKER_PEER,
    .dialect = &dialect_zeromq,
    .program = "bench-zeromq-proxy",
    .version_option = "--version",
    .arguments = zeromq_arguments,
};

const struct broker broker_relay = {
    .name = "relay",
    .kind = BROKER_LIMIT,
    .dialect = &dialect_relay,
    .program = "bench-relay",
    .version_option = "--version",
    .arguments = relay_arguments,
};

const struct broker *const brokers[BROKER_COUNT] = {
    &broker_crier,     &broker_nats,   &broker_redis, &broker_valkey,
    &broker_mosquitto, &broker_zeromq, &broker_relay,
};
