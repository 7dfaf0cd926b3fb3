/*
 * manual.c - the manual and the sample, against what the daemon really does.
 */
#include "tests/broker/daemon/operator.h"

static const char *source(const char *relative)
{
    return read_file(source_path(relative), NULL);
}

/* The word that follows the next `marker`, moving *text past it; or NULL. */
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
        assert_contains(source("man/crierd.8"), textf("\n.It Fl -%s ", name));
        assert_contains(source("man/crierd.conf.5"), textf("\n.It Cm %s Ta ", name));
        assert_contains(source("broker/daemon/crierd.conf"), textf("%s = ", name));
    }
    ck_assert_int_ge(count, 17);
}

TEST(every_key_of_a_user_is_in_the_manual_and_the_sample)
{
    const char *table = source("broker/daemon/user_section.c");
    int count = 0;
    for (const char *word; (word = next_word(&table, "{.name = \"")) != NULL; count++) {
        const char *key = textf("%.*s", (int)strcspn(word, "\""), word);
        assert_contains(source("man/crierd.conf.5"), textf("\n.It Cm %s No = ", key));
        assert_contains(source("broker/daemon/crierd.conf"), textf("\n;%s =", key));
    }
    ck_assert_int_ge(count, 6);
}

TEST(every_metric_is_in_the_manual)
{
    struct crierd *broker = CRIERD("--metrics", "127.0.0.1:0", "--data-dir", temp_dir());
    const char *metrics = http_get(broker, "/metrics");
    int count = 0;
    for (const char *name; (name = next_word(&metrics, "# TYPE crier_")) != NULL; count++)
        assert_contains(source("man/crierd.8"), textf("\n.It Li %s Ta ", name));
    ck_assert_int_ge(count, 20);
    shut_down(broker);
}

TEST(sample_gives_the_defaults_and_names_them_rightly)
{
    const char *defaults = process_output(CHECK(NULL));
    const char *sample = source_path("broker/daemon/crierd.conf");
    ck_assert_str_eq(process_output(CHECK("--config", sample)), defaults);

    const char *uncommented =
        process_output(RUN("sed", "-E", "s/^;(max-|log-|allow-)/\\1/", sample));
    assert_contains(uncommented, "\nmax-frame");
    ck_assert_str_eq(process_output(CHECK("--config", write_config(uncommented))), defaults);
}

TEST(backup_of_a_running_broker_restores_its_cache)
{
    const char *live = temp_dir(), *restored = temp_dir();
    struct crierd *broker = CRIERD("--data-dir", live);
    struct peer *peer = peer_open(broker->address, "{}");
    peer_ask(peer, "[5, 2, 'best', [12]]", "[64, 2, 0]");
    struct process *backup =
        RUN("sqlite3", textf("%s/cache.db", live), textf(".backup %s/cache.db", restored));
    ck_assert_msg(backup->status == 0, "%s", process_errors(backup));
    peer_ask(peer, "[5, 3, 'best', [13]]", "[64, 3, 0]");
    peer_close(peer);
    shut_down(broker);

    broker = CRIERD("--data-dir", restored);
    peer_ask(peer_open(broker->address, "{}"), "[6, 2, 'best']", "[64, 2, {'args': [12]}]");
    shut_down(broker);
}
