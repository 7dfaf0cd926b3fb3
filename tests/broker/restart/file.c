/*
 * file.c - the file of saved sessions: private, used once, and never used if it cannot be trusted.
 */
#include "proto/scan.h"
#include "tests/broker/daemon/operator.h"
#include "tests/broker/restart/game.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define MAGIC "crier sessions\n"
#define KEEPER(directory, ...) \
    CRIERD("--data-dir", directory, "--keep-sessions", "--metrics", "127.0.0.1:0", __VA_ARGS__)

/* This is a data directory in which one session is saved. */
struct stopped {
    const char *directory, *path, *session;
};

static const char *open_session(const struct crierd *broker)
{
    struct peer *peer = peer_open(broker->address, "{'linger_ms': 300000}");
    const char *session = textf("%s", json_text_at(peer->welcome, "/session"));
    peer_close(peer);
    return session;
}

static struct stopped save_one_session(void)
{
    const char *directory = temp_dir();
    struct crierd *broker = KEEPER(directory, NULL);
    const char *session = open_session(broker);
    crierd_stop(broker);
    assert_contains(process_errors(broker->process), "saved 1 sessions");
    return (struct stopped){directory, textf("%s/saved-sessions", directory), session};
}

/* Start the next broker. It must resume the session, or else log `cause` and not resume it. */
static void assert_next_start(struct stopped stopped, const char *cause)
{
    struct crierd *broker = KEEPER(stopped.directory, NULL);
    require(access(stopped.path, F_OK) != 0, "the file is still there");
    assert_contains(process_errors(broker->process), cause != NULL ? cause : "restored 1 sessions");
    const char *metrics = http_get(broker, "/metrics");
    assert_contains(metrics, textf("\ncrier_saved_sessions_discarded %d\n", cause != NULL));
    assert_contains(metrics, textf("\ncrier_sessions_restored_total %d\n", cause == NULL));

    struct peer *peer = peer_open(broker->address, "{'session': %s}", stopped.session);
    assert_json(peer->welcome, "{'resumed': %s}", cause == NULL ? "true" : "false");
    peer_close(peer);
    crierd_kill(broker);
}

static void run_shell(const char *script)
{
    struct process *shell = RUN("sh", "-ec", script);
    require(shell->status == 0, "%s: %s", script, process_errors(shell));
}

/* This overwrites the file in place, so that it is not taken for a copy. */
static void write_with_checksum(const char *path, struct crier_buffer *contents)
{
    XXH64_canonical_t checksum;
    XXH64_canonicalFromHash(&checksum, XXH3_64bits(contents->data, contents->size));
    crier_buffer_append(contents, SPAN_OF_OBJECT(&checksum));
    write_file(path, contents->data, contents->size);
    crier_buffer_free(contents);
}

/* Returns the file without its checksum, which must be right. */
static struct span read_without_checksum(const char *path)
{
    struct span bytes;
    bytes.data = (const uint8_t *)read_file(path, &bytes.size);
    bytes.size -= sizeof(XXH64_canonical_t);
    ck_assert(XXH64_hashFromCanonical((const XXH64_canonical_t *)span_end(bytes)) ==
              XXH3_64bits(bytes.data, bytes.size));
    return bytes;
}

TEST(players_on_libcrier_lose_nothing_in_two_restarts)
{
    struct crierd *broker = CRIERD("--data-dir", temp_dir(), "--keep-sessions");
    struct game *game = game_new(ROOM_SIZE);
    for (int i = 0; i < ROOM_SIZE; i++)
        game_add_player(game, broker->address);
    game_gather(game);
    game_play_through_restart(game, broker);
    game_play_through_restart(game, broker);
    game_finish(game);
    ck_assert_int_gt(game->heard, 0);
    ck_assert(game->missed == 0 && game->gaps == 0 && game->wills == 0 && game->departures == 0);
    game_close(game);
    crierd_stop(broker);
}

TEST(file_is_private_whatever_the_umask_and_holds_no_token)
{
    umask(0);
    const char *directory = temp_dir(), *path = textf("%s/saved-sessions", directory);
    struct crierd *broker = KEEPER(directory, "--config", write_config(ANN));
    peer_close(log_in(broker, "ann", ", 'linger_ms': 9000"));
    crierd_stop(broker);
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    ck_assert_uint_eq(status.st_mode & 0777, 0600);
    ck_assert_int_eq(RUN("grep", "-q", "ann", path)->status, 0);
    ck_assert_int_eq(RUN("grep", "-q", "ann-secret", path)->status, 1);
}

/* Each byte takes a start of the broker, so four runs share the bytes of each kind of damage. */
TEST_EACH(file_with_any_byte_changed_or_cut_short_anywhere_is_named_as_damaged, 8)
{
    bool is_cut = _i >= 4;
    struct stopped stopped = save_one_session();
    size_t size;
    char *bytes = read_file(stopped.path, &size);
    for (size_t at = (size_t)_i % 4; at < size; at += 4) {
        bytes[at] ^= 0x10;
        write_file(stopped.path, bytes, is_cut ? at : size);
        bytes[at] ^= 0x10;
        assert_next_start(stopped, is_cut && at == 0 ? "is empty" : "is damaged or truncated");
    }
}

TEST(file_of_a_newer_format_is_named_and_not_used)
{
    struct stopped stopped = save_one_session();
    struct crier_buffer contents = {0};
    crier_buffer_append(&contents, read_without_checksum(stopped.path));
    ck_assert_uint_eq(contents.data[strlen(MAGIC)]++, 1);
    write_with_checksum(stopped.path, &contents);
    assert_next_start(stopped, "a newer crierd wrote the file");
}

TEST(backup_of_the_whole_directory_does_not_bring_used_sessions_back)
{
    struct stopped stopped = save_one_session();
    const char *backup = temp_path("backup");
    run_shell(textf("cp -a %s %s", stopped.directory, backup));
    assert_next_start(stopped, NULL);
    run_shell(textf("rm %s/*; cp -a %s/. %s", stopped.directory, backup, stopped.directory));
    assert_next_start(stopped, "the file is a copy");
}

TEST(file_is_stale_once_a_broker_that_ignored_it_has_opened_the_database)
{
    struct stopped stopped = save_one_session();
    const char *hidden = textf("%s.hidden", stopped.path);
    run_shell(textf("mv %s %s", stopped.path, hidden));
    crierd_kill(CRIERD("--data-dir", stopped.directory));
    run_shell(textf("mv %s %s", hidden, stopped.path));
    assert_next_start(stopped, "cache.db has been used or replaced");
}

TEST(file_is_stale_beside_a_backup_of_the_database_from_the_same_run)
{
    const char *directory = temp_dir(), *backup = temp_path("backup.db");
    struct crierd *broker = KEEPER(directory, NULL);
    struct peer *peer = peer_open(broker->address, "{}");
    peer_ask(peer, "[5, 1, 'early', []]", "[64, 1, 0]");
    run_shell(textf("sqlite3 %s/cache.db \"VACUUM INTO '%s'\"", directory, backup));
    peer_ask(peer, "[5, 1, 'late', []]", "[64, 1, 0]");
    peer_close(peer);
    const char *session = open_session(broker);
    crierd_stop(broker);

    run_shell(textf("cp %s %s/cache.db", backup, directory));
    assert_next_start((struct stopped){directory, textf("%s/saved-sessions", directory), session},
                      "cache.db has been used or replaced");
}

TEST(backup_of_the_database_a_new_mode_and_a_new_name_leave_the_sessions_usable)
{
    struct stopped stopped = save_one_session();
    const char *moved = temp_path("moved");
    run_shell(textf("cd %s; sqlite3 cache.db \"VACUUM INTO '%s'\"; chmod -R g+r .; mv \"$PWD\" %s",
                    stopped.directory, temp_path("backup.db"), moved));
    assert_next_start((struct stopped){moved, textf("%s/saved-sessions", moved), stopped.session},
                      NULL);
}

TEST(broker_without_the_option_removes_the_file_and_a_half_written_one)
{
    struct stopped stopped = save_one_session();
    run_shell(textf("cp %s %s.new", stopped.path, stopped.path));
    struct crierd *broker = CRIERD("--data-dir", stopped.directory);
    assert_contains(process_errors(broker->process), "keep-sessions is not set");
    crierd_stop(broker);
    ck_assert_str_eq(process_output(RUN("ls", stopped.directory)), "cache.db\n");
}

TEST(file_that_cannot_be_removed_stops_the_start)
{
    const char *directory = temp_dir();
    run_shell(textf("mkdir %s/saved-sessions", directory));
    struct process *daemon =
        RUN("broker/crierd", "--listen", "127.0.0.1:0", "--data-dir", directory);
    ck_assert_int_eq(daemon->status, 1);
    assert_contains(process_errors(daemon), "saved-sessions: Is a directory");
}

/* The first limit lets cache.db be written, and the second does not. */
TEST_EACH(sessions_that_cannot_be_saved_fail_the_exit_and_leave_no_file, 2)
{
    const char *directory = temp_dir();
    struct crierd *broker = KEEPER(directory, NULL);
    struct peer *peer = peer_open(broker->address, "{'linger_ms': 9000}");
    peer_ask(peer, textf("[17, 1, ['will', ['%s']]]", repeated("x", 300000)), "[64, 1, null]");
    peer_close(peer);
    rlim_t size = _i == 0 ? 200000 : 2000;
    ck_assert_int_eq(
        prlimit(broker->process->pid, RLIMIT_FSIZE, &(struct rlimit){size, size}, NULL), 0);
    ck_assert_int_eq(process_end(broker->process, SIGTERM), 1);
    assert_contains(process_errors(broker->process), "error: cannot save the sessions in");
    assert_lacks(process_output(RUN("ls", directory)), "saved-sessions");
}

/* ---- The sample of format 1 stands for the files that users have, so never regenerate it. ---- */

#define SAMPLE_USERS                                                   \
    "[user ann]\ntoken = ann-secret\nread = #\nwrite = #\nserve = #\n" \
    "[user cy]\ntoken = cy-secret\nread = #\n"                         \
    "[tokens]\nsecret-file = secret\ndefault-role = player\n[role player]\nread = #\n"
#define TOKEN_OF_BOB                                                 \
    "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJib2IiLCJleHAiOjgwMDAwMDAwMDB9." \
    "pVYRITfFNeFYvjSBdx6J6DNGClgwzDYC9Kptphtr0KM"
#define TOKEN_OF_CHEAT                                                  \
    "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJjaGVhdCIsImV4cCI6ODAwMDAwMDAwMH0." \
    "MOURUONjD6e59d2zI_Te1hhmfvFnLKebPEjR7qLW6Go"

/* Returns the start of a file, up to and including the time at which it was saved. */
static struct span take_header(struct span *bytes)
{
    const uint8_t *start = bytes->data;
    uint64_t number;
    ck_assert(span_starts_with(*bytes, span_of(MAGIC)));
    *bytes = span_skip(*bytes, strlen(MAGIC));
    for (int i = 0; i < 5; i++)
        ck_assert(crier_take_uint(&number, bytes));
    return span_between(start, bytes->data);
}

/* A copy is never used, so the sample gets the header of a file that has just been saved. */
static const char *install_sample(void)
{
    struct stopped stopped = save_one_session();
    struct span fresh = read_without_checksum(stopped.path);
    struct span sample =
        read_without_checksum(source_path("tests/broker/restart/format-1/saved-sessions"));
    struct crier_buffer contents = {0};
    crier_buffer_append(&contents, take_header(&fresh));
    contents.data[strlen(MAGIC)] = take_header(&sample).data[strlen(MAGIC)];
    crier_buffer_append(&contents, sample);
    write_with_checksum(stopped.path, &contents);
    return stopped.directory;
}

static const char *resume_options(const char *token, const char *id)
{
    return textf("{'token': '%s', 'session': {'$bin': '%s'}, 'received': 0}", token, id);
}

TEST(saved_sessions_of_format_1_resume_whole)
{
    temp_file("secret", "a secret of at least thirty-two bytes");
    struct crierd *broker = KEEPER(install_sample(), "--config", write_config(SAMPLE_USERS));
    const char *address = broker->address;
    const char *large = textf("[4, 0, 'large', ['%s']]", repeated("x", 1100));
    assert_hello_refused(address, "{'token': '" TOKEN_OF_CHEAT "'}", "kicked");
    assert_hello_refused(address, resume_options("ann-secret", "ac82fdacc5cb4f8233112c8c58bb1e79"),
                         "replaced");

    struct peer *ann =
        peer_open(address, "%s", resume_options("ann-secret", "d801a888a5d5606406dbd9dbac01591e"));
    assert_json(ann->welcome, "{'resumed': true, 'client': 2, 'linger_ms': 300000}");
    peer_expect(ann, "%s", large);
    peer_expect(ann, "[11, 1, 'api', [], {'sender': 'ann'}]");
    peer_expect(ann, "[65, 9, 'unavailable', '...']");
    peer_ask(ann, "[12, 1, 1, []]", "[64, 1, null]");
    peer_ask(ann, "[11, 0, 'api', [2]]", "[11, 2, 'api', [2], {}]");

    struct peer *bob =
        peer_open(address, "%s", resume_options(TOKEN_OF_BOB, "8e6618d0d2e934848365a768a1a3066a"));
    assert_json(bob->welcome, "{'resumed': true, 'client': 3, 'max_send': 65536}");
    peer_expect(bob, "[64, 1001, null]");
    peer_expect(bob, "%s", large);
    peer_expect(bob, "[15, 1001, 'who/ann', ['ready'], {'sender': 'ann'}]");
    peer_expect(bob, "[4, 0, 'pose/ann', [1], {'sender': 'ann'}]");
    peer_ask(bob, "[2, 2, 'status']", "[64, 2, 0]");

    struct peer *cy =
        peer_open(address, "%s", resume_options("cy-secret", "42a6b2dfc48575202867f769387981e0"));
    for (int i = 0; i < 8; i++) /* The replay was under way when the sample was saved. */
        peer_expect(cy, "[5, 4, 'item/%d', '...']", i);
    peer_expect(cy, "[64, 4, 8]");

    log_in(broker, "ann", ", 'key': 'k'");
    peer_expect(bob, "[15, 1001, 'who/ann', null]");
    peer_expect(bob, "[4, 0, 'status', ['gone']]");
    shut_down(broker);
}
