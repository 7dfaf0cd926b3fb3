/*
 * player.h - a client under test, with a record of all that its callbacks were told.
 *
 *     struct player *ann = PLAYER(broker->address, .name = "ann");
 *     listen_to(ann, "score", "board", 0);
 *     crier_dispatch(ann->client, "score", CRIER_ARGS(7));
 *     assert_heard(ann, "board score [7]\n");
 *
 * The client's timeout is WAIT_LIMIT unless a test sets one, so a busy machine is not taken for a
 * dead connection.
 */
#ifndef CRIER_TESTS_PLAYER_H
#define CRIER_TESTS_PLAYER_H

#include "tests/support/support.h"

#include <crier/crier.h>

/* The first returns at once. The second returns when the client is connected. */
#define OFFLINE_PLAYER(servers, ...) player_open(servers, (crier_options){.size = 0, __VA_ARGS__})
#define PLAYER(servers, ...) player_connect(OFFLINE_PLAYER(servers, __VA_ARGS__))

/* Let the client run until the condition holds. */
#define play_until(player, condition)                      \
    for (double play_began = seconds_now(); !(condition);) \
    player_run(player, play_began, __FILE__, __LINE__, #condition)

#define assert_ok(call) ck_assert_int_eq(call, 0)

/* After a sync, the log must be exactly this. The log is then emptied. */
#define assert_heard(player, expected)                       \
    do {                                                     \
        assert_ok(crier_sync((player)->client, WAIT_LIMIT)); \
        ck_assert_str_eq(take_log(player), expected);        \
    } while (0)

struct told {
    int times;
    int64_t total;    /* The sum of the counts. */
    int error, cause; /* These and the texts come from the last status. */
    char text[1024], topic[513], server[300];
};

struct player {
    crier *client;
    struct told told[CRIER_TOKEN_EXPIRING + 1]; /* By kind. */
    char log[1 << 14];                          /* A line for each message and reply. */
};

/* What hear() and hear_reply() take as their owner. */
struct ear {
    struct player *player;
    const char *name;
};

struct player *player_open(const char *servers, crier_options options);
struct player *player_connect(struct player *player);
void player_run(struct player *player, double began, const char *file, int line, const char *goal);

/* Call crier_close(), which must find that everything arrived. */
void player_close(struct player *player);

struct ear *ear_new(struct player *player, const char *name);

/* These log "NAME TOPIC ARGS", with the origin if it is not a dispatch, or "NAME failed: WHY". */
crier_handler_fn hear;
crier_reply_fn hear_reply;

/* This logs "NAME added|changed|removed TOPIC ARGS", or "NAME complete|failed PATTERN []". */
crier_watch_fn hear_event;
crier_handle watch_as(struct player *player, const char *pattern, const char *name);

/* Let the client run until its log is not empty, and take the log. */
const char *await_log(struct player *player);

crier_handle listen_to(struct player *player, const char *pattern, const char *name,
                       unsigned flags);
const char *take_log(struct player *player);

/* This handler adds one to the long that is its owner. */
crier_handler_fn count_message;

/* The first arg must equal the int64_t that is the owner. The handler then adds one to that. */
crier_handler_fn expect_in_order;

/* Dispatch `count` messages numbered from `first`, with `size` bytes after the number. */
void send_numbered(struct player *player, const char *topic, int64_t first, int64_t count,
                   size_t size);

#endif
