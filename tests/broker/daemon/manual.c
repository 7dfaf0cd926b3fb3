/*
 * manual.c - checks the manual and the sample file against what the daemon really does.
 */
#include "tests/broker/daemon/operator.h"

static const char *read_source(const char *relative)
{
    return read_file(source_path(relative), NULL);
}

/* Returns the word after the next `marker` and moves *text past the marker, or returns NULL. */
static const char *next_word(const char **text, const char *marker)
{
    const char *found = strstr(*text, marker);
    if (found == NULL)
        return NULL;
    *text = found + strlen(marker);
    return textf("%.*s", (int)strcspn(*text, " \n"), *text);
}

TEST(every_setting_is_in_both_pages_and_the_sample)
{
    const char *help = strstr(process_output(RUN("broker/crierd", "--help")), "\nSettings");
    ck_assert_ptr_nonnull(help);
    int count = 0;
    for (const char *name; (name = next_word(&help, "\n  --")) != NULL; count++) {
        assert_contains(read_source("man/crierd.8"), textf("\n.It Fl -%s ", name));
        assert_contains(read_source("man/crierd.conf.5"), textf("\n.It Cm %s Ta ", name));
        assert_contains(read_source("broker/daemon/crierd.conf"), textf("%s = ", name));
    }
    ck_assert_int_ge(count, 17);
}

TEST(every_key_of_a_user_is_in_the_manual_and_the_sample)
{
    const char *table = read_source("broker/daemon/user_section.c");
    int count = 0;
    for (const char *word; (word = next_word(&table, "{.name = \"")) != NULL; count++) {
        const char *key = textf("%.*s", (int)strcspn(word, "\""), word);
        assert_contains(read_source("man/crierd.conf.5"), textf("\n.It Cm %s No = ", key));
        assert_contains(read_source("broker/daemon/crierd.conf"), textf("\n;%s =", key));
    }
    ck_assert_int_ge(count, 6);
}

TEST(every_metric_is_in_the_manual)
{
    struct crierd *broker = CRIERD("--metrics", "127.0.0.1:0", "--data-dir", temp_dir());
    const char *metrics = http_get(broker, "/metrics");
    int count = 0;
    for (const char *name; (name = next_word(&metrics, "# TYPE crier_")) != NULL; count++)
        assert_contains(read_source("man/crierd.8"), textf("\n.It Li %s Ta ", name));
    ck_assert_int_ge(count, 20);
    shut_down(broker);
}

TEST(sample_file_matches_the_defaults)
{
    const char *defaults = process_output(CHECK(NULL));
    const char *sample = source_path("broker/daemon/crierd.conf");
    ck_assert_str_eq(process_output(CHECK("--config", sample)), defaults);

    const char *uncommented =
        process_output(RUN("sed", "-E", "1,/^;\\[/s/^;(max-|log-|allow-anonymous)/\\1/", sample));
    assert_contains(uncommented, "\nmax-frame");
    ck_assert_str_eq(process_output(CHECK("--config", write_config(uncommented))), defaults);
}

/* The manual's backup command, with this test's directories in place of the manual's paths. */
static const char *backup_command(const char *live, const char *restored)
{
    const char *script = textf("/^\\.Dl sqlite3 /{s/^\\.Dl //; s/\\\\(dq/\"/g; s/\\\\(aq/'/g;"
                               "s|/tmp/backup.db|%s/cache.db|; s|/var/lib/crier|%s|; p}",
                               restored, live);
    return process_output(RUN("sed", "-n", script, source_path("man/crier-operations.7")));
}

TEST(backup_made_while_a_client_writes_is_a_snapshot_that_a_broker_can_use)
{
    const char *live = temp_dir(), *restored = temp_dir(), *large = repeated("x", 64 << 10);
    const char *command = backup_command(live, restored);
    assert_contains(command, "VACUUM INTO");
    struct crierd *broker = CRIERD("--data-dir", live);
    struct peer *peer = peer_open(broker->address, "{}");
    int written = 0;
    for (; written < 50; written++)
        peer_ask(peer, textf("[5, 2, 'n/%d', ['%s']]", written, large), "[64, 2, 0]");

    struct process *backup = START("sh", "-c", command);
    do
        peer_ask(peer, textf("[5, 2, 'n/%d', []]", written++), "[64, 2, 0]");
    while (process_is_running(backup));
    ck_assert_msg(backup->status == 0, "%s", process_errors(backup));
    peer_close(peer);
    shut_down(broker);

    broker = CRIERD("--data-dir", restored);
    peer = peer_open(broker->address, "{}");
    int64_t copied = json_int_at(peer_ask(peer, "[7, 2, 'broker']", "[64, 2, {}]"), "/2/cached");
    ck_assert_int_ge(copied, 50);
    for (int i = 0; i < copied; i++)
        peer_ask(peer, textf("[6, 2, 'n/%d', {'keep': true, 'quiet': true}]", i),
                 i < 50 ? textf("[64, 2, {'args': ['%s']}]", large) : "[64, 2, {'args': []}]");
    peer_ask(peer, "[5, 2, 'after', []]", "[64, 2, 0]");
    shut_down(broker);
}
