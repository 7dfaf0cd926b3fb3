/*
 * room.c - all of the game's networking.
 *
 * The broker's cache holds the room, and watches mirror it. Each game caches its score and status
 * with a time to live, owns an entry that says that it is here, and has a will that sets its status
 * to "lost". Only postures, guards and game overs are live messages.
 */
#include "room.h"

#include <string.h>

static const double ROW_TTL = 60;
static const double LINGER = 5;
static const double GATHER = 0.004; /* A quarter of a frame's delay saves the broker many writes. */
static const double TOP_TEN_TTL = 30 * 24 * 3600;
static const double CLOSE_TIMEOUT = 2;

struct topic room_topic(const struct room *room, const char *player, const char *leaf)
{
    struct topic topic;
    snprintf(topic.text, sizeof(topic.text), "patrol/%s/%s/%s", room->name, player, leaf);
    return topic;
}

struct topic room_own_topic(const struct room *room, const char *leaf)
{
    return room_topic(room, room->player, leaf);
}

static struct topic top_ten_topic(const struct room *room)
{
    struct topic topic;
    snprintf(topic.text, sizeof(topic.text), "patrol/%s/top", room->name);
    return topic;
}

bool room_has_broker(const struct room *room)
{
    return room->connection == CONNECTION_ONLINE ||
           (room->has_old_broker && crier_is_connected(room->client));
}

void room_check(struct room *room, int64_t result)
{
    if (result < 0)
        log_warning(room->log, "%s", crier_strerror((int)result));
}

/* ---- Sending ---- */

void room_dispatch(struct room *room, const char *leaf, const crier_value *args, size_t count)
{
    room_check(room, crier_dispatch(room->client, room_own_topic(room, leaf).text, args, count));
}

static void cache_and_announce(struct room *room, const char *leaf, const crier_value *args,
                               size_t count)
{
    room_check(room, crier_cache(room->client, room_own_topic(room, leaf).text, args, count,
                                 ROW_TTL, CRIER_ANNOUNCE));
}

void room_set_score(struct room *room, int score)
{
    room->score = score;
    cache_and_announce(room, "score", CRIER_ARGS(score));
}

void room_set_status(struct room *room, enum status status)
{
    room->status = status;
    cache_and_announce(room, "status", CRIER_ARGS(status_name(status)));
}

bool room_show_player(struct room *room, const struct posture *posture)
{
    /* A posture is worthless later, so none is queued while we are offline. */
    if (room->now < room->posture_at || room->rivals.count == 0 ||
        room->connection != CONNECTION_ONLINE)
        return false;
    room->posture_at = fmax(room->posture_at + POSTURE_INTERVAL, room->now + POSTURE_INTERVAL / 2);
    crier_value args[POSTURE_ARG_COUNT];
    write_posture(args, &(struct timed_posture){room->now - room->opened_at, *posture});
    room_dispatch(room, "posture", args, POSTURE_ARG_COUNT);
    return true;
}

static int add_own_record(crier *client, const crier_message *current, crier_draft *draft,
                          void *owner)
{
    (void)client;
    const struct room *room = owner;
    struct top_ten top;
    top_ten_read(&top, current);
    return top_ten_add(&top, room->player, room->best_score) ? top_ten_write(draft, &top) : 0;
}

static void on_record_added(crier *client, int result, const crier_message *entry, void *owner)
{
    (void)entry;
    struct room *room = owner;
    if (result == CRIER_EINDOUBT)
        room->owes_record = true; /* Adding a record twice changes nothing. */
    else if (result < 0)
        log_event(room->log, "the top ten was not updated: %s", crier_failure_text(client));
}

static void offer_record(struct room *room)
{
    if (!room->owes_record || room->connection != CONNECTION_ONLINE)
        return;
    room->owes_record = false;
    room_check(room, crier_update(room->client, top_ten_topic(room).text, add_own_record,
                                  TOP_TEN_TTL, 0, on_record_added, room));
}

void room_finish_round(struct room *room)
{
    if (room->score > room->best_score) {
        room->best_score = room->score;
        room->owes_record = true;
    }
}

/* ---- Receiving ---- */

static bool is_leaf(const crier_message *message, const char *leaf)
{
    return strcmp(strrchr(crier_message_topic(message), '/') + 1, leaf) == 0;
}

/* Apply a score or status to the scoreboard. One that is removed or invalid clears its place. */
static void update_row(struct room *room, const char *player, const crier_message *message,
                       bool exists)
{
    int score;
    enum status status;
    if (is_leaf(message, "score"))
        scoreboard_set_score(&room->board, player,
                             exists && read_score(&score, message) ? score : NO_SCORE);
    else if (is_leaf(message, "status"))
        scoreboard_set_status(&room->board, player,
                              exists && read_status(&status, message) ? status : STATUS_UNKNOWN);
}

/* Our own row comes by local delivery, because the broker's copy is never newer. */
static void on_own_row(crier *client, const crier_message *message, void *owner)
{
    (void)client;
    struct room *room = owner;
    if (crier_message_origin(message) == CRIER_FROM_SELF)
        update_row(room, room->player, message, true);
    else if (crier_arg_equals(message, 0, status_name(STATUS_LOST)))
        /* This is our own will, sent by a broker that we have since left. Correct it now. */
        room->announce_at = room->now;
}

static void apply_entry(struct room *room, const crier_message *entry, bool exists)
{
    char player[MAX_NAME + 1];
    if (!read_player(player, entry) || strcmp(player, room->player) == 0)
        return;
    if (!is_leaf(entry, "here"))
        update_row(room, player, entry, exists);
    else if (exists)
        rivals_add(&room->rivals, player, crier_message_sender(entry));
    else
        rivals_remove(&room->rivals, player);
}

/* Show or hide everything that the watch's mirror knows of the other players. */
static void show_others(struct room *room, bool is_shown)
{
    if (room->hides_others != is_shown)
        return;
    room->hides_others = !is_shown;
    for (const crier_message *entry = NULL;
         (entry = crier_watch_next(room->client, room->players, entry)) != NULL;)
        apply_entry(room, entry, is_shown);
}

static void on_player_entry(crier *client, crier_watch_event event, const crier_message *entry,
                            void *owner)
{
    (void)client;
    if (event == CRIER_ENTRY_ADDED || event == CRIER_ENTRY_CHANGED)
        apply_entry(owner, entry, true);
    else if (event == CRIER_ENTRY_REMOVED)
        apply_entry(owner, entry, false);
}

static void on_top_ten(crier *client, crier_watch_event event, const crier_message *entry,
                       void *owner)
{
    (void)client;
    struct room *room = owner;
    if (event == CRIER_ENTRY_REMOVED)
        room->top_ten.count = 0;
    if (event != CRIER_ENTRY_ADDED && event != CRIER_ENTRY_CHANGED)
        return;
    top_ten_read(&room->top_ten, entry);
    /* The log shows the top ten where the window does: in the menu. */
    for (int i = 0; room->status == STATUS_MENU && i < room->top_ten.count; i++)
        log_event(room->log, "top ten, place %d: %d by %s", i + 1, room->top_ten.records[i].score,
                  room->top_ten.records[i].player);
}

static void on_posture(crier *client, const crier_message *message, void *owner)
{
    (void)client;
    struct room *room = owner;
    char player[MAX_NAME + 1];
    struct timed_posture timed;
    if (read_player(player, message) && read_posture(&timed, message))
        rivals_move(&room->rivals, player, crier_message_sender(message), &timed, room->now);
}

static void on_game_over(crier *client, const crier_message *message, void *owner)
{
    (void)client;
    struct room *room = owner;
    struct game_over over;
    if (read_game_over(&over, message))
        log_event(room->log, "%s gameover %d %s", over.player, over.score,
                  status_name(over.status));
}

/* libcrier renews all of this in each new session. Returns 0, or the first failure. */
static int join_room(struct room *room)
{
    crier *client = room->client;
    room->players = crier_watch(client, room_topic(room, "+", "+").text, on_player_entry, room);
    const int64_t results[] = {
        crier_set_will(client, room_own_topic(room, "status").text,
                       CRIER_ARGS(status_name(STATUS_LOST)), ROW_TTL, CRIER_STORE | CRIER_ANNOUNCE),
        crier_subscribe(client, room_own_topic(room, "status").text, on_own_row, room, 0),
        crier_subscribe(client, room_own_topic(room, "score").text, on_own_row, room, 0),
        crier_subscribe(client, room_topic(room, "+", "gameover").text, on_game_over, room, 0),
        crier_subscribe(client, room_topic(room, "+", "posture").text, on_posture, room,
                        CRIER_LATEST | CRIER_META),
        room->players,
        crier_watch(client, top_ten_topic(room).text, on_top_ten, room),
        crier_cache(client, room_own_topic(room, "here").text, CRIER_NO_ARGS, 0, CRIER_OWNED),
    };
    for (size_t i = 0; i < sizeof(results) / sizeof(*results); i++)
        if (results[i] < 0)
            return (int)results[i];
    return 0;
}

/* ---- The connection ---- */

static void set_connection_state(struct room *room, enum connection_state connection,
                                 const char *summary, const char *cause)
{
    /* Report only changes, not every failed retry. A refusal stays until we are online again. */
    if (connection == room->connection ||
        (connection == CONNECTION_OFFLINE && room->connection >= CONNECTION_REFUSED))
        return;
    room->connection = connection;
    snprintf(room->connection_text, sizeof(room->connection_text), "%s: %s", summary, cause);
    if (connection >= CONNECTION_REFUSED)
        log_warning(room->log, "%s", room->connection_text);
    log_event(room->log, "%s", room->connection_text);
}

static void on_client_status(crier *client, const crier_status *status, void *owner)
{
    (void)client;
    struct room *room = owner;
    if (status->kind == CRIER_CONNECTED || status->error == CRIER_EOLDBROKER)
        room->has_old_broker = status->error == CRIER_EOLDBROKER;

    if (status->error == CRIER_EREPLACED)
        set_connection_state(room, CONNECTION_ALONE, "playing alone",
                             "this name is in use elsewhere; choose another with --name");
    else if (status->error == CRIER_EKICKED || status->error == CRIER_EEXPIRED)
        set_connection_state(room, CONNECTION_ALONE, "playing alone", status->text);
    else if (status->error == CRIER_EOLDBROKER)
        set_connection_state(room, CONNECTION_ALONE, "playing alone",
                             "the broker is too old to show the other players; upgrade crierd");
    else if (status->error == CRIER_EDENIED && room->token_has_newline &&
             room->connection != CONNECTION_ONLINE)
        set_connection_state(room, CONNECTION_REFUSED, "refused, playing on",
                             "CRIER_TOKEN has a newline or carriage return in it; remove that");
    else if (status->error == CRIER_EDENIED || status->error == CRIER_ETLS)
        set_connection_state(room, CONNECTION_REFUSED, "refused, playing on", status->text);
    else if (status->kind == CRIER_CONNECTED ||
             (status->kind == CRIER_RESUMED && !room->has_old_broker))
        set_connection_state(room, CONNECTION_ONLINE, "online", status->server);
    else if (status->kind == CRIER_DISCONNECTED || status->kind == CRIER_STALLED)
        set_connection_state(room, CONNECTION_OFFLINE, "offline", status->text);
    else if (status->kind == CRIER_GAP)
        room->announce_at = room->now; /* The broker may have lost our row. */
    else if (status->kind == CRIER_ERROR)
        log_warning(room->log, "%s", status->text);
}

int room_open(struct room *room, const struct room_address *address, struct event_log *log,
              double now)
{
    *room = (struct room){
        .log = log,
        .name = address->room,
        .player = address->player,
        .token_has_newline = address->token != NULL && strpbrk(address->token, "\r\n") != NULL,
        .opened_at = now,
        .current_at = now,
        .now = now,
        .connection_text = "connecting",
        .status = STATUS_MENU,
        .announce_at = now,
        .board.log = log,
        .rivals.log = log,
    };
    char key[2 * MAX_NAME + 2];
    snprintf(key, sizeof(key), "%s/%s", room->name, room->player);
    crier_options options = {
        .size = sizeof(options),
        .name = room->player,
        .key = key,
        .token = address->token,
        .ca_file = address->ca_file,
        .on_status = on_client_status,
        .status_owner = room,
        .echo = CRIER_ECHO_LOCAL,
        .linger = LINGER,
        .gather = GATHER,
    };
    int rc = crier_open(&room->client, address->servers, &options);
    if (rc == 0)
        rc = join_room(room);
    if (rc == 0)
        room_update(room);
    return rc;
}

void room_update(struct room *room)
{
    if (room->now >= room->announce_at) {
        room->announce_at = room->now + ROW_TTL / 3;
        room_set_status(room, room->status);
        room_set_score(room, room->score);
    }
    offer_record(room);

    /* Without a broker the mirror stands still, but the rows in it would have expired by now. */
    if (crier_is_connected(room->client) && crier_watch_state(room->client, room->players) == 0)
        room->current_at = room->now;
    show_others(room, room->now < room->current_at + ROW_TTL);
}

void room_close(struct room *room)
{
    if (room->client == NULL)
        return;
    /* Deliver our final messages to our own scoreboard, and fetch the latest from the others. */
    crier_poll(room->client, 0);
    offer_record(room);
    if (crier_is_connected(room->client))
        crier_sync(room->client, CLOSE_TIMEOUT);
    /* on_client_status() is told about any message that could not be sent. */
    crier_close(room->client, crier_is_connected(room->client) ? CLOSE_TIMEOUT : 0);
    room->client = NULL;
}
