/*
 * ledger.c - what must hold, whatever the network does.
 *
 * The back end hears of each message as the broker accepts it, before any queue. That gives the
 * one true order, against which each player's messages and GAPs are counted off.
 */
#include "tests/sim/world.h"

#include "broker/core/deliver.h"
#include "broker/core/local.h"

struct message ledger_parse(const struct world *world, struct span fields)
{
    struct message message = {0};
    struct span topic = span_of("");
    uint32_t count;
    verify(world,
           crier_take_str(&topic, &fields) && topic.size == 3 &&
               crier_take_array(&count, &fields) && crier_take_uint(&message.life, &fields) &&
               crier_take_uint(&message.serial, &fields) && message.life < world->life_count,
           "a message is garbled");
    message.topic = topic.data[2] - (unsigned)'0';
    return message;
}

static void accept_message(struct world *world, struct message message)
{
    struct life *life = &world->lives[message.life];
    if (message.topic == WILL_TOPIC) {
        verify(world, ++life->wills == 1, "a will came twice");
        world->coverage->wills++;
    } else {
        verify(world, life->wills == 0, "a message came after its sender's will");
        verify(world, message.serial == life->accepted++,
               "a request was lost, repeated or reordered");
    }
    verify(world, world->message_count < MAX_EVENTS, "the ledger is full");
    world->messages[world->message_count++] = message;
}

static void on_forward(struct ticket from, const struct run *run)
{
    struct world *world = from.broker->backend_state;
    struct crier_frame frame;
    for (struct span rest = run->frames; rest.size > 0; rest = span_skip(rest, frame.raw.size)) {
        verify(world, crier_frame_read(&frame, rest, SIZE_MAX, CRIER_REPLY_DEPTH) == CRIER_FRAME_OK,
               "a run is not whole frames");
        accept_message(world, ledger_parse(world, frame.fields));
    }
}

/* A player's SUBSCRIBEs have its life as their id. The first covers all that the others do. */
static void on_subscribe(struct ticket ticket, const struct subscribe_request *request)
{
    struct world *world = ticket.broker->backend_state;
    struct life *life = &world->lives[ticket.id];
    if (!life->subscribed) {
        life->subscribed = true;
        life->cursor = world->message_count;
        for (size_t topic = 0; topic < TOPICS; topic++)
            life->topic_cursors[topic] = world->message_count;
    }
    local_backend.subscribe(ticket, request);
}

void ledger_attach(struct world *world)
{
    static struct backend tapped;
    tapped = local_backend;
    tapped.forward = on_forward;
    tapped.subscribe = on_subscribe;
    world->broker->backend = &tapped;
    world->broker->backend_state = world;
}

/* The next message from *cursor on that is of this topic (TOPICS: any), or NULL. */
static const struct message *take_next(const struct world *world, size_t *cursor, uint64_t topic)
{
    while (*cursor < world->message_count) {
        const struct message *message = &world->messages[(*cursor)++];
        if (topic == TOPICS || message->topic == topic)
            return message;
    }
    return NULL;
}

static const struct message *take_due(struct world *world, const struct player *player)
{
    return take_next(world, &world->lives[player->life].cursor,
                     player->only_first_topic ? 0 : TOPICS);
}

static bool is_same(const struct message *a, const struct message *b)
{
    return a->topic == b->topic && a->life == b->life && a->serial == b->serial;
}

void ledger_on_message(struct world *world, const struct player *player, struct message message)
{
    const struct message *due;
    if (player->latest) {
        size_t *cursor = &world->lives[player->life].topic_cursors[message.topic];
        while ((due = take_next(world, cursor, message.topic)) != NULL && !is_same(due, &message))
            continue;
        verify(world, due != NULL, "with latest, an older message followed a newer one");
    } else {
        due = take_due(world, player);
        verify(world, due != NULL && is_same(due, &message),
               "a message was lost, repeated or reordered, or a GAP had the wrong size");
    }
}

void ledger_on_gap(struct world *world, const struct player *player, uint64_t count)
{
    world->lives[player->life].had_gap = true;
    world->coverage->gaps++;
    while (!player->latest && count-- > 0)
        verify(world, take_due(world, player) != NULL, "a GAP counts more than was sent");
}

void ledger_on_prize(struct world *world, size_t prize)
{
    verify(world, ++world->prizes[prize].winners == 1, "a pull had two winners");
    world->coverage->prizes_won++;
}

static void close_player(struct world *world, const struct player *player)
{
    struct life *life = &world->lives[player->life];
    verify(world, player->greeted && life->subscribed, "a player never got back");
    verify(world, life->accepted == life->sent, "a request was never carried out");
    verify(world, player->open_requests == 0, "a request was never answered");
    verify(world, life->wills == 0, "a session that lives had its will sent");
    life->may_lack_will = true;

    if (!player->latest)
        verify(world, take_due(world, player) == NULL, "a message was lost with no GAP");
    for (uint64_t topic = 0; player->latest && !life->had_gap && topic < TOPICS; topic++)
        verify(world, take_next(world, &life->topic_cursors[topic], topic) == NULL,
               "with latest, a topic's last message never came");
}

void ledger_close(struct world *world)
{
    for (size_t i = 0; i < PLAYERS; i++)
        close_player(world, &world->players[i]);
    for (const struct life *life = world->lives; life < world->lives + world->life_count; life++) {
        verify(world, !life->said_bye || life->wills == 0, "a will came after BYE");
        verify(world, !life->welcomed || life->may_lack_will || life->wills == 1,
               "a will never came");
    }
    for (size_t i = 0; i < world->prize_count; i++) {
        const struct prize *prize = &world->prizes[i];
        bool cached = cache_find(&world->broker->cache, span_of(textf("p/%zu", i)), 0) != NULL;
        verify(world, cached == prize->on_disk, "the disk and the cache differ");
        verify(world, !(cached && prize->winners > 0), "a pulled message is still cached");
        verify(world, !prize->stored || cached || prize->winners + prize->open_pulls > 0,
               "a cached message vanished with no winner");
    }
}
