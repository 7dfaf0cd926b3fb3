/*
 * backpack.h - items are found in battles, and shown by a panel that only the menu has.
 *
 * The broker's cache carries an item from one to the other, and so across a restart of the game.
 */
#ifndef PATROL_BACKPACK_H
#define PATROL_BACKPACK_H

#include <crier/scene.h>

#include "dice.h"
#include "room.h"

enum {
    TAB_GEAR = 1,
    TAB_FINDS,
    TAB_COUNT = TAB_FINDS,
    MAX_ITEM = 31,
};

struct panel {
    int tab;
    int dotted_tab; /* The one with a red dot, or 0. */
};

struct backpack {
    struct room *room;
    struct panel panel;
    char item[MAX_ITEM + 1]; /* The latest that a panel got, or "". */
    bool is_pulling;         /* A pull is under way, and no panel has got its item yet. */
};

/* Cache a new item. Returns its name. */
const char *backpack_find_item(struct backpack *backpack, struct dice *dice);

/* Make the panel, for as long as the director's scene lasts. */
void backpack_open_panel(struct backpack *backpack, crier_director *director);
void backpack_next_tab(struct backpack *backpack);

#endif
