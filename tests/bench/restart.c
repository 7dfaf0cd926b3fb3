/*
 * restart.c - what a restart with --keep-sessions costs the players, and how it grows with
 * sessions.
 *
 * Like the library's benchmarks, these are written as tests. Each fails if it misses its target.
 */
#include "tests/broker/restart/game.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <stdio.h>
#include <unistd.h>

#define SECRET "a secret of at least thirty-two bytes"

enum {
    PLAYERS = 200,
    RESTARTS = 5,
    FRAMES_BETWEEN = 30,
    SESSIONS = 100000,
    BATCH = 100,
};

TEST(restart_under_200_players)
{
    struct crierd *broker = CRIERD("--data-dir", temp_dir(), "--keep-sessions");
    struct game *game = game_new(PLAYERS);
    for (int i = 0; i < PLAYERS; i++)
        game_add_player(game, broker->address);
    game_gather(game);
    for (int round = 0; round <= RESTARTS; round++) {
        if (round > 0)
            game_play_through_restart(game, broker);
        for (int i = 0; i < FRAMES_BETWEEN; i++)
            game_play_frame(game);
    }
    game_finish(game);

    double longest = 0;
    for (int i = 0; i < PLAYERS; i++)
        longest =
            game->players[i].longest_silence > longest ? game->players[i].longest_silence : longest;
    printf("\n%d players, %d restarts: %lld moves heard in order, %lld missed; %lld gaps, %lld "
           "wills, %lld departures; the longest silence was %.0f ms\n",
           PLAYERS, RESTARTS, (long long)game->heard, (long long)game->missed,
           (long long)game->gaps, (long long)game->wills, (long long)game->departures,
           longest * 1e3);
    fflush(stdout);
    ck_assert(game->missed == 0 && game->gaps == 0 && game->wills == 0 && game->departures == 0);
    ck_assert_double_lt(longest, 1);
    game_close(game);
    crierd_stop(broker);
}

static const char *to_base64url(const void *bytes, size_t size)
{
    char *text = scratch_alloc(size * 2 + 4);
    EVP_EncodeBlock((unsigned char *)text, bytes, (int)size);
    for (char *at = text; *at != '\0'; at++)
        *at = (char)(*at == '+' ? '-' : *at == '/' ? '_' : *at);
    text[strcspn(text, "=")] = '\0';
    return text;
}

static const char *make_token(int player)
{
    static const char header[] = "{\"alg\":\"HS256\"}";
    const char *claims =
        textf("{\"sub\":\"p%d\",\"room\":%d,\"exp\":8000000000}", player, player / ROOM_SIZE);
    const char *text =
        textf("%s.%s", to_base64url(header, strlen(header)), to_base64url(claims, strlen(claims)));
    unsigned char signature[32];
    HMAC(EVP_sha256(), SECRET, sizeof(SECRET) - 1, (const unsigned char *)text, strlen(text),
         signature, NULL);
    return textf("%s.%s", text, to_base64url(signature, sizeof(signature)));
}

/* Each has a key, a will, two subscriptions, an owned entry and a reply to acknowledge. */
static void leave_sessions(const char *address, int first, bool has_tokens)
{
    struct peer *peers[BATCH];
    for (int i = 0, player = first; i < BATCH; i++, player++) {
        const char *room = textf("room/%d", player / ROOM_SIZE);
        peers[i] = peer_connect(address);
        peer_send(peers[i],
                  "[1, 1, 1, {'name': 'p%d', 'key': 'p%d', 'token': '%s', 'linger_ms': 300000,"
                  "'will': ['%s/gone', [%d]]}]",
                  player, player, has_tokens ? make_token(player) : "", room, player);
        peer_send(peers[i], "[2, 0, '%s/move/+']", room);
        peer_send(peers[i], "[2, 0, '%s/gone']", room);
        peer_send(peers[i], "[5, 2, '%s/who/p%d', ['ready'], {'owned': true}]", room, player);
    }
    for (int i = 0; i < BATCH; i++) {
        require(json_matches(peer_receive(peers[i]), "[64, 1, {}]") &&
                    json_matches(peer_receive(peers[i]), "[64, 2, 0]"),
                "player %d was refused", first + i);
    }
    peer_close_all();
}

/* Returns how long the disk takes to write and sync a copy of the file, for comparison. */
static double time_plain_copy(const char *path, size_t *size)
{
    const char *bytes = read_file(path, size);
    double began = seconds_now();
    int fd = open(temp_path("copy"), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    ck_assert(write(fd, bytes, *size) == (ssize_t)*size && fsync(fd) == 0 && close(fd) == 0);
    return seconds_now() - began;
}

TEST_EACH(save_and_load_100000_sessions, 2)
{
    temp_file("secret", SECRET);
    const char *users = "[tokens]\nsecret-file = secret\ndefault-role = player\n[role player]\n"
                        "read = room/{room}/#\nwrite = room/{room}/#\n";
    const char *directory = temp_dir(), *address = textf("unix:%s", temp_path("socket"));
    struct crierd *broker = CRIERD("--data-dir", directory, "--keep-sessions", "--listen", address,
                                   "--config", temp_file("crierd.conf", _i == 1 ? users : ""));
    for (int first = 0; first < SESSIONS; first += BATCH)
        leave_sessions(address, first, _i == 1);

    double began = seconds_now();
    crierd_stop(broker);
    double saving = seconds_now() - began;
    size_t size;
    double copying = time_plain_copy(textf("%s/saved-sessions", directory), &size);
    began = seconds_now();
    crierd_restart(broker);
    double loading = seconds_now() - began;

    assert_contains(process_errors(broker->process), textf("restored %d sessions", SESSIONS));
    printf("\n%d sessions %s: %.0f ms from SIGTERM to the exit, and %.0f ms from the start to "
           "listening; the file has %.1f MB, which a plain write syncs in %.0f ms\n",
           SESSIONS, _i == 1 ? "with signed tokens" : "without users", saving * 1e3, loading * 1e3,
           (double)size / 1e6, copying * 1e3);
    fflush(stdout);
    ck_assert_double_lt(saving + loading, 2);
    crierd_kill(broker);
}
