/*
 * room.h - the game's connection to its room: what it tells the others, and knows of them.
 *
 * The game's own messages are delivered locally, so it plays the same with and without a broker.
 */
#ifndef PATROL_ROOM_H
#define PATROL_ROOM_H

#include "rivals.h"
#include "scoreboard.h"
#include "top_ten.h"

enum connection_state {
    CONNECTION_PENDING,
    CONNECTION_ONLINE,
    CONNECTION_OFFLINE,
    CONNECTION_REFUSED,
    CONNECTION_ALONE, /* The game was replaced or kicked, or the broker is too old. */
};

/* The strings must outlive the room. The last three may be NULL. */
struct room_address {
    const char *room;
    const char *player;
    const char *servers;
    const char *token;
    const char *ca_file;
};

struct room {
    crier *client;
    struct event_log *log;
    const char *name;
    const char *player;
    bool token_has_newline;
    double opened_at;
    double now; /* The real time, which the room's owner keeps up to date. */

    enum connection_state connection;
    bool has_old_broker;       /* The broker of this session has no watches. */
    char connection_text[400]; /* The state and its cause, as text for the player. */

    int score;
    enum status status;
    double announce_at;
    double posture_at; /* When our next posture is due. */
    int best_score;    /* The best of our finished rounds. */
    bool owes_record;  /* The top ten has yet to be offered `best_score`. */

    crier_handle players; /* The watch on every player's entries. */
    double current_at;    /* When that watch was last known to be up to date. */
    bool hides_others;
    struct scoreboard board;
    struct rivals rivals;
    struct top_ten top_ten;
};

struct topic {
    char text[2 * MAX_NAME + 32];
};

int room_open(struct room *room, const struct room_address *address, struct event_log *log,
              double now);

/* Wait briefly for the broker to receive everything, and close. The scoreboard stays readable. */
void room_close(struct room *room);

/* Renew our row and our record when that is due. Call this once a frame. */
void room_update(struct room *room);

/* Build the topic patrol/ROOM/PLAYER/LEAF. `player` may be "+". room_own_topic() uses our name. */
struct topic room_topic(const struct room *room, const char *player, const char *leaf);
struct topic room_own_topic(const struct room *room, const char *leaf);

void room_dispatch(struct room *room, const char *leaf, const crier_value *args, size_t count);
void room_set_score(struct room *room, int score);
void room_set_status(struct room *room, enum status status);

/* Offer the score of a round that has ended to the room's top ten. */
void room_finish_round(struct room *room);

/* Show the player to the others. Call this every frame of a battle. Returns whether it was due. */
bool room_show_player(struct room *room, const struct posture *posture);

/* Returns whether requests reach a broker now. */
bool room_has_broker(const struct room *room);

/* Log a warning if `result` is an error. Use this for errors that need not end the game. */
void room_check(struct room *room, int64_t result);

#endif
