/*
 * scoreboard.h - the players of a room, best first.
 *
 * A score and a status each expire when the broker's copy does, so that what stays on this screen
 * is what a latecomer would be told. Those times are the real clock's, not the game's.
 */
#ifndef PATROL_SCOREBOARD_H
#define PATROL_SCOREBOARD_H

#include "journal.h"
#include "messages.h"

enum {
    MAX_ROWS = 256,
    NO_SCORE = -1,
};

struct row {
    char player[MAX_NAME + 1];
    int score;
    enum status status;
    double score_expires;
    double status_expires;
};

struct scoreboard {
    struct journal *journal; /* Told of each change. */
    struct row rows[MAX_ROWS];
    int count;
    bool has_overflowed;
};

/* A new player is left out while the board is full. */
void scoreboard_set_score(struct scoreboard *board, const char *player, int score, double expires);
void scoreboard_set_status(struct scoreboard *board, const char *player, enum status status,
                           double expires);

/* Let the rows of all but `player` expire by `deadline`, unless they are set again. */
void scoreboard_doubt_others(struct scoreboard *board, const char *player, double deadline);

void scoreboard_expire(struct scoreboard *board, double now);
void scoreboard_print(const struct scoreboard *board, FILE *file);

#endif
