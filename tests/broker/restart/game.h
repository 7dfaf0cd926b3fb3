/*
 * game.h - players on libcrier, in rooms, who check every move that they hear.
 *
 * Each player has a key and a will, owns an entry in its room's lobby and watches the lobby. A move
 * that is repeated or out of order fails the test at once, and so does an error or a doubt.
 */
#ifndef CRIER_TESTS_GAME_H
#define CRIER_TESTS_GAME_H

#include "tests/support/support.h"

#include <crier/crier.h>

enum {
    ROOM_SIZE = 10
};

struct player {
    struct game *game;
    crier *client;
    crier_handle lobby;
    const char *move_topic;
    int64_t next_moves[ROOM_SIZE]; /* It expects this move next from each player of its room. */
    double heard_at;
    double longest_silence;
    int sessions, resumes;
};

struct game {
    struct player *players;
    size_t player_count;
    int64_t moves_of_each; /* Every player has made this many moves. */
    double next_frame_at;

    /* These count over all players. */
    int64_t heard, missed, gaps, wills, departures;
};

/* Returns an empty game, with space for this many players. That is a multiple of ROOM_SIZE. */
struct game *game_new(size_t capacity);

struct player *game_add_player(struct game *game, const char *servers);

/* Wait until every player has subscribed, and sees its whole room in the lobby. */
void game_gather(struct game *game);

/* Play one frame, at 60 a second, in which each player moves and polls. */
void game_play_frame(struct game *game);

/* Stop moving, and poll until every player has heard the last move of each in its room. */
void game_finish(struct game *game);

/* Restart the broker, and play on meanwhile, until every player has resumed. */
void game_play_through_restart(struct game *game, struct crierd *broker);

void game_close(struct game *game);

/* Play until the condition holds. */
#define game_play_until(game, condition) eventually((game_play_frame(game), (condition)))

#endif
