/*
 * messages.h - reading what arrives under patrol/ROOM/PLAYER/.
 *
 * Anybody may have sent it. A reader returns false unless the args are exactly as they should be.
 */
#ifndef PATROL_MESSAGES_H
#define PATROL_MESSAGES_H

#include <crier/crier.h>

enum {
    MAX_NAME = 63, /* Bytes of a room's or a player's name: both must fit in a session's key. */
    MAX_SCORE = 999999,
};

enum status {
    STATUS_UNKNOWN,
    STATUS_MENU,
    STATUS_PLAYING,
    STATUS_CAUGHT,
    STATUS_QUIT,
    STATUS_LOST,
};

struct game_over {
    char player[MAX_NAME + 1];
    int score;
    enum status status; /* Caught or quit. */
};

const char *status_name(enum status status);

bool read_player(char out[MAX_NAME + 1], const crier_message *message);
bool read_number(int *out, const crier_message *message, size_t index, int least, int most);

bool read_score(int *out, const crier_message *message);
bool read_status(enum status *out, const crier_message *message);
bool read_game_over(struct game_over *out, const crier_message *message);

#endif
