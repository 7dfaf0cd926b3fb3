/*
 * redis_sample.c - today's broker reads the keys and messages that a release put in Redis.
 *
 * make-redis-sample shows what the samples hold. It wrote redis-format-1 with release 0.1.0, and
 * each later one with the first broker of its format. Never make those folders again: they stand
 * for the data that users have.
 */
#include "tests/support/support.h"

struct setup {
    const char *sample, *redis_port;
    struct crierd *broker;
    struct peer *peer;
};

static bool has_joined(struct peer *peer)
{
    return json_matches(peer_ask(peer, "[7, 1, 'broker']", "[64, 1, '...']"),
                        "[64, 1, {'backplane': 'ok'}]");
}

/* Start Redis on a copy of the sample's keys, and a broker that uses it as its back plane. */
static struct setup open_sample(int format)
{
    const char *sample = source_path(textf("tests/release/redis-format-%d", format));
    const char *directory = temp_dir();
    size_t size;
    const char *dump = read_file(textf("%s/dump.rdb", sample), &size);
    write_file(textf("%s/dump.rdb", directory), dump, size);

    struct setup setup = {.sample = sample, .redis_port = textf("%d", loopback_reserve_port())};
    process_await_output(START("redis-server", "--bind", "127.0.0.1", "--port", setup.redis_port,
                               "--save", "", "--dir", directory),
                         "Ready to accept connections");
    setup.broker = CRIERD("--backplane", textf("redis://127.0.0.1:%s", setup.redis_port));
    setup.peer = peer_open(setup.broker->address, "{}");
    eventually(has_joined(setup.peer));
    return setup;
}

static void close_sample(const struct setup *setup)
{
    peer_close(setup->peer);
    crierd_stop(setup->broker);
}

/* Returns what redis-cli prints. */
static const char *run_commands(const struct setup *setup, const char *commands)
{
    struct process *client = process_run(
        &(struct command){.argv = STRINGS("redis-cli", "-h", "127.0.0.1", "-p", setup->redis_port),
                          .input = commands});
    ck_assert_int_eq(client->status, 0);
    return process_output(client);
}

/* Publish the sample's messages, up to the first that contains `last`; or all, with NULL. */
static void publish_sample(const struct setup *setup, const char *last)
{
    const char *commands = read_file(textf("%s/channels.txt", setup->sample), NULL);
    if (last != NULL)
        commands =
            textf("%.*s\n", (int)(strchr(strstr(commands, last), '\n') - commands), commands);
    run_commands(setup, commands);
}

TEST_EACH(the_keys_of_each_format_open_whole, 3)
{
    struct setup setup = open_sample(_i + 1);
    json_object *page =
        peer_ask(setup.peer, "[7, 1, 'cache', {'match': 't/#'}]",
                 "[64, 1, {'next': null, 'rows': ["
                 "  {'topic': 't/announced', 'args': [7], 'ttl_ms': null},"
                 "  {'topic': 't/decades', 'args': []},"
                 "  {'topic': 't/score', 'args': [12], 'ttl_ms': null},"
                 "  {'topic': 't/zoë/status',"
                 "   'args': ['caught', 0.5, true, null, {'k': [-1]}, {'$bin': '00ff'}]}]}]");
    ck_assert_int_gt(json_int_at(page, "/2/rows/1/ttl_ms"), 0);

    peer_ask(setup.peer, "[2, 2, 't/score', {'replay': true}]", "[5, 2, 't/score', [12]]");
    peer_expect(setup.peer, "[64, 2, 1]");
    peer_ask(setup.peer, "[6, 3, 't/expired']", "[64, 3, null]");
    close_sample(&setup);
}

TEST(an_entry_of_format_1_has_no_sender_and_is_at_version_1)
{
    struct setup setup = open_sample(1);
    peer_ask(setup.peer, "[6, 1, 't/score', {'keep': true, 'meta': true}]",
             "[64, 1, {'args': [12], 'sender': '', 'version': 1, 'time_ms': 0}]");
    peer_ask(setup.peer, "[5, 2, 't/score', [13], {'if_version': 1, 'history': 2}]", "[64, 2, 0]");
    peer_ask(setup.peer, "[2, 3, 't/score', {'replay': true, 'history': 2, 'meta': true}]",
             "[5, 3, 't/score', [12], null, {'sender': '', 'version': 1, 'time_ms': 0}]");
    close_sample(&setup);
}

TEST(entries_of_format_1_can_be_replaced_and_removed_until_the_cache_is_empty)
{
    struct setup setup = open_sample(1);
    peer_ask(setup.peer, "[5, 1, 't/score', [13]]", "[64, 1, 0]");
    peer_ask(setup.peer, "[6, 2, 't/score']", "[64, 2, {'args': [13]}]");
    peer_ask(setup.peer, "[6, 3, 't/announced']", "[64, 3, {'args': [7]}]");
    peer_ask(setup.peer, "[6, 4, 't/decades']", "[64, 4, {'args': []}]");
    peer_ask(setup.peer, "[6, 5, 't/zoë/status']", "[64, 5, {'args': '...'}]");
    eventually(json_matches(peer_ask(setup.peer, "[7, 6, 'broker']", "[64, 6, '...']"),
                            "[64, 6, {'cached': 0, 'cache_bytes': 0}]"));
    close_sample(&setup);
}

TEST_EACH(each_message_of_each_format_is_delivered_once_and_in_order, 3)
{
    struct setup setup = open_sample(_i + 1);
    peer_ask(setup.peer, "[2, 1, 't/score']", "[64, 1, 0]");
    peer_ask(setup.peer, "[2, 2, 't/#']", "[64, 2, 0]");
    publish_sample(&setup, NULL);

    peer_expect(setup.peer, "[4, 0, 't/score', [13]]");
    peer_expect(setup.peer, "[4, 0, 't/move', [1]]");
    peer_expect(setup.peer, "[4, 0, 't/move', [2]]");
    peer_expect(setup.peer, "[4, 0, 't/announced', [7]]");
    peer_expect(setup.peer, "[5, 0, 't/pulled', [1]]");
    peer_expect(setup.peer, "[5, 0, 't/score', [12]]");
    peer_expect(setup.peer, "[66, 0, null]");
    peer_expect_nothing(setup.peer);
    close_sample(&setup);
}

TEST(format_2_keeps_its_history_and_loses_the_entry_whose_owner_is_gone)
{
    struct setup setup = open_sample(2);
    json_object *older =
        peer_ask(setup.peer, "[2, 1, 'u/chat', {'replay': true, 'history': 9, 'meta': true}]",
                 "[5, 1, 'u/chat', ['bob'], null, {'sender': 'bob'}]");
    int64_t version = json_int_at(older, "/5/version");
    json_object *newer =
        peer_expect(setup.peer, "[5, 1, 'u/chat', ['cat'], null, {'sender': 'cat'}]");
    ck_assert_int_gt(json_int_at(newer, "/5/version"), version);
    peer_expect(setup.peer, "[64, 1, 2]");
    eventually(
        json_matches(peer_ask(setup.peer, "[7, 2, 'cache', {'match': 'u/#'}]", "[64, 2, {}]"),
                     "[64, 2, {'rows': [{'topic': 'u/chat'}]}]"));
    close_sample(&setup);
}

TEST(the_changes_and_notices_of_format_2_are_understood)
{
    struct setup setup = open_sample(2);
    struct peer *mallory = peer_open(setup.broker->address, "{'name': 'mallory'}");
    eventually(
        json_matches(peer_ask(setup.peer, "[6, 1, 'u/owned', {'keep': true}]", "[64, 1, '...']"),
                     "[64, 1, null]"));
    peer_ask(setup.peer, "[15, 2, 'u/+']", "[15, 2, 'u/chat', ['cat'], {}]");
    peer_expect(setup.peer, "[64, 2, null]");
    publish_sample(&setup, "mallory");

    peer_expect(setup.peer, "[15, 2, 'u/chat', ['ann'], {'sender': 'ann'}]");
    peer_expect(setup.peer, "[15, 2, 'u/chat', ['bob'], {'sender': 'bob'}]");
    peer_expect(setup.peer, "[15, 2, 'u/chat', ['cat'], {'sender': 'cat'}]");
    peer_expect(setup.peer, "[15, 2, 'u/pulled', [1], {}]");
    peer_expect(setup.peer, "[15, 2, 'u/pulled', null]");
    peer_expect(setup.peer, "[15, 2, 'u/owned', [], {'sender': 'ann'}]");
    peer_expect(mallory, "[65, 0, 'kicked', '...']");
    peer_close(mallory);

    /* The sample's broker serves this topic, and is not there to answer. */
    peer_ask(setup.peer, "[11, 3, 'u/job', [], {'timeout_ms': 200}]", "[65, 3, 'timeout', '...']");
    ck_assert(strstr(process_errors(setup.broker->process), "ignoring") == NULL);
    close_sample(&setup);
}

TEST(the_holder_in_a_record_of_format_3_is_told_when_its_key_is_taken)
{
    struct setup setup = open_sample(3);
    const char *record = run_commands(&setup, "GETRANGE crier:3:key:/ann 18 -1\n");
    const char *inbox = textf("%.33s", strstr(record, "crier:1:0:broker:"));
    struct process *holder =
        START("redis-cli", "-h", "127.0.0.1", "-p", setup.redis_port, "--csv", "subscribe", inbox);
    process_await_output(holder, "\"subscribe\"");
    peer_close(peer_open(setup.broker->address, "{'key': 'ann'}"));
    process_await_output(holder, "\"message\"");
    close_sample(&setup);
}

/* The notice ends with the id and two empty strings. Redis prints the id in hex. */
TEST(a_session_that_a_notice_of_format_3_calls_replaced_cannot_be_resumed)
{
    struct setup setup = open_sample(3);
    const char *lines = read_file(textf("%s/channels.txt", setup.sample), NULL);
    const char *line = strstr(lines, "\\a\\x0b");
    while (line[-1] != '\n')
        line--;
    const char *notice = strchr(strchr(line, ' ') + 1, ' ');
    const char *id = run_commands(
        &setup,
        textf("EVAL \"return string.rep('%%02x', 16):format(ARGV[1]:byte(-18, -3))\" 0%.*s\n",
              (int)strcspn(notice, "\n"), notice));
    publish_sample(&setup, NULL);
    peer_ask(setup.peer, "[6, 1, 'nothing']", "[64, 1, null]");

    struct peer *ghost = peer_connect(setup.broker->address);
    peer_send(ghost, "[1, 1, 1, {'received': 0, 'session': {'$bin': '%.32s'}}]", id);
    peer_expect(ghost, "[65, 1, 'replaced', '...']");
    close_sample(&setup);
}
