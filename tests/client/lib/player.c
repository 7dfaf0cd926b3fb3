/*
 * player.c - a client under test. Its own allocations are hidden from allocation.h.
 */
#include "tests/client/lib/player.h"

#include <stdio.h>

static void on_status(crier *client, const crier_status *status, void *owner)
{
    (void)client;
    struct told *told = &((struct player *)owner)->told[status->kind];
    told->times++;
    told->total += status->count;
    told->error = status->error;
    told->cause = status->cause;
    snprintf(told->text, sizeof(told->text), "%s", status->text);
    snprintf(told->topic, sizeof(told->topic), "%s", status->topic);
    snprintf(told->server, sizeof(told->server), "%s", status->server);
}

struct player *player_open(const char *servers, crier_options options)
{
    struct player *player = scratch_alloc(sizeof(*player));
    options.size = sizeof(options);
    options.on_status = on_status;
    options.status_owner = player;
    if (options.timeout == 0)
        options.timeout = WAIT_LIMIT;
    assert_ok(crier_open(&player->client, servers, &options));
    return player;
}

struct player *player_connect(struct player *player)
{
    play_until(player, crier_is_connected(player->client));
    return player;
}

void player_run(struct player *player, double began, const char *file, int line, const char *goal)
{
    if (seconds_now() - began > WAIT_LIMIT)
        fail_at(file, line, "never came true: %s (last loss: %s)", goal,
                player->told[CRIER_DISCONNECTED].text);
    int rc = crier_wait(player->client, 0.002);
    if (rc < 0 && rc != CRIER_ETIMEDOUT)
        fail_at(file, line, "crier_wait: %s", crier_strerror(rc));
}

void player_close(struct player *player)
{
    assert_ok(crier_close(player->client, WAIT_LIMIT));
    player->client = NULL;
}

struct ear *ear_new(struct player *player, const char *name)
{
    struct ear *ear = scratch_alloc(sizeof(*ear));
    *ear = (struct ear){player, name};
    return ear;
}

static void log_line(struct player *player, const char *line)
{
    size_t used = strlen(player->log);
    require(used + strlen(line) < sizeof(player->log), "the log is full");
    snprintf(player->log + used, sizeof(player->log) - used, "%s", line);
}

void hear(crier *client, const crier_message *message, void *owner)
{
    static const char *const origins[] = {"",        " (self)",  " (pull)", " (replay)",
                                          " (call)", " (reply)", ""};
    (void)client;
    const struct ear *ear = owner;
    struct span args;
    args.data = crier_message_packed(&args.size, message);

    allocation_pause(true);
    json_object *value = json_unpack(args);
    log_line(ear->player, textf("%s %s %s%s\n", ear->name, crier_message_topic(message),
                                json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN),
                                origins[crier_message_origin(message)]));
    json_object_put(value);
    allocation_pause(false);
}

void hear_reply(crier *client, int result, const crier_message *message, void *owner)
{
    const struct ear *ear = owner;
    require((result < 0) == (message == NULL), "a reply has a failure or a message, not both");
    if (message != NULL) {
        hear(client, message, owner);
        return;
    }
    allocation_pause(true);
    log_line(ear->player, textf("%s failed: %s\n", ear->name, crier_strerror(result)));
    allocation_pause(false);
}

void hear_event(crier *client, crier_watch_event event, const crier_message *entry, void *owner)
{
    static const char *const events[] = {"", "added", "changed", "removed", "complete", "failed"};
    const struct ear *ear = owner;
    hear(client, entry, &(struct ear){ear->player, textf("%s %s", ear->name, events[event])});
}

crier_handle watch_as(struct player *player, const char *pattern, const char *name)
{
    crier_handle handle = crier_watch(player->client, pattern, hear_event, ear_new(player, name));
    ck_assert_int_gt(handle, 0);
    return handle;
}

const char *await_log(struct player *player)
{
    play_until(player, player->log[0] != '\0');
    return take_log(player);
}

crier_handle listen_to(struct player *player, const char *pattern, const char *name, unsigned flags)
{
    crier_handle handle =
        crier_subscribe(player->client, pattern, hear, ear_new(player, name), flags);
    ck_assert_int_gt(handle, 0);
    return handle;
}

const char *take_log(struct player *player)
{
    const char *log = textf("%s", player->log);
    player->log[0] = '\0';
    return log;
}

void count_message(crier *client, const crier_message *message, void *owner)
{
    (void)client, (void)message;
    ++*(long *)owner;
}

void expect_in_order(crier *client, const crier_message *message, void *owner)
{
    (void)client;
    int64_t *next = owner, number = -1;
    crier_arg_int(&number, message, 0);
    require(number == *next, "message %lld came in place of %lld", (long long)number,
            (long long)*next);
    ++*next;
}

void send_numbered(struct player *player, const char *topic, int64_t first, int64_t count,
                   size_t size)
{
    static const char padding[1 << 20];
    require(size <= sizeof(padding), "too much padding");
    for (int64_t number = first; number < first + count; number++) {
        int rc =
            crier_dispatch(player->client, topic, CRIER_ARGS(number, crier_bytes(padding, size)));
        require(rc == 0, "crier_dispatch: %s", crier_strerror(rc));
    }
}
