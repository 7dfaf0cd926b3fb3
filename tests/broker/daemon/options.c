/*
 * options.c - tests the command line through --check.
 */
#include "tests/broker/daemon/operator.h"

TEST(defaults_are_the_documented_ones)
{
    struct process *check = CHECK(NULL);
    ck_assert_int_eq(check->status, 0);
    ck_assert_str_eq(process_errors(check), "");
    ck_assert_str_eq(process_output(check),
                     "[broker]\nlisten = 127.0.0.1:7477\nallow-anonymous = no\n"
                     "keep-sessions = no\nbackplane-prefix = crier\n"
                     "drain-on-stop = no\ndrain-time = 10\n"
                     "log-level = info\nmax-frame = 1M\n"
                     "max-backlog = 16M\nmax-memory = 1G\nmax-cache = 256M\nmax-hold = 250\n"
                     "max-linger = 300\nmax-clients = 100000\nmax-subscriptions = 100000\n"
                     "max-complex-patterns = 8192\n");
}

TEST(cache_takes_half_of_a_small_memory_limit_unless_it_has_a_limit_of_its_own)
{
    assert_contains(process_output(CHECK("--max-memory", "64M")), "max-cache = 32M\n");
    assert_contains(process_output(CHECK("--max-memory", "64M", "--max-cache", "256M")),
                    "max-cache = 256M\n");
}

TEST(version_and_help_go_to_stdout)
{
    ck_assert_str_eq(process_output(RUN("broker/crierd", "--version")),
                     "crierd " PACKAGE_VERSION "\n");
    struct process *help = RUN("broker/crierd", "--help");
    ck_assert_int_eq(help->status, 0);
    assert_contains(process_output(help), "--max-frame SIZE");
    assert_contains(process_output(help), "[1M]");
}

static const struct {
    const char *argument, *line;
} accepted[] = {
    {"--max-frame=65536", "max-frame = 64K\n"},
    {"--max-frame=1025", "max-frame = 1025\n"},
    {"--max-frame=64k", "max-frame = 64K\n"},
    {"--max-backlog=32 MiB", "max-backlog = 32M\n"},
    {"--max-memory=8GB", "max-memory = 8G\n"},
    {"--max-cache=0", "max-cache = 0\n"},
    {"--max-hold=0", "max-hold = 0\n"},
    {"--max-linger=010", "max-linger = 10\n"},
    {"--log-level=DEBUG", "log-level = debug\n"},
    {"--allow-anonymous", "allow-anonymous = yes\n"},
    {"--listen=127.0.0.2", "listen = 127.0.0.2:7477\n"},
    {"--listen=[::1]:0", "listen = [::1]:0\n"},
    {"--listen=localhost:1", "listen = localhost:1\n"},
    {"--listen=unix:a b", "listen = unix:a b\n"},
    {"--metrics=[::1]:9", "metrics = [::1]:9\n"},
};

TEST_EACH(value_is_accepted, COUNT_OF(accepted))
{
    struct process *check = CHECK(accepted[_i].argument);
    ck_assert_msg(check->status == 0, "%s", process_errors(check));
    assert_contains(process_output(check), accepted[_i].line);
}

static const struct {
    const char *arguments[2], *cause;
} refused[] = {
    {{"--max-fram3", "1M"}, "--max-fram3 is not an option; the nearest is --max-frame"},
    {{"-x"}, "-x is not an option"},
    {{"--help=me"}, "--help takes no value"},
    {{"--listen"}, "--listen needs a value"},
    {{"crierd.conf"}, "is not an option; to read a file, use --config"},
    {{"--config=a", "--config=b"}, "only one --config"},
    {{"--data-dir="}, "--data-dir: the value is missing"},
    {{"--max-frame=1.5M"}, "--max-frame: a size is a whole number"},
    {{"--max-frame=-1"}, "a size is a whole number"},
    {{"--max-frame=1023"}, "from 1K to 1G"},
    {{"--max-frame=2G"}, "from 1K to 1G"},
    {{"--max-cache=17179869184G"}, "--max-cache: the value must be from"},
    {{"--max-cache=99999999999999999999999"}, "--max-cache: the value must be from"},
    {{"--max-clients=0"}, "from 1 to"},
    {{"--max-clients=10,000"}, "in digits only"},
    {{"--max-hold=1s"}, "in digits only"},
    {{"--max-linger=4294968"}, "from 0 to 2147483"},
    {{"--log-level=loud"}, "error, warning, info or debug"},
    {{"--max-backlog=512K"}, "must not exceed max-backlog"},
    {{"--max-memory=8M"}, "must not exceed max-memory"},
    {{"--listen=9000"}, "as in 127.0.0.1:9000"},
    {{"--listen=127.0.0.1:65536"}, "0 to 65535"},
    {{"--listen=tls://127.0.0.1:0"}, "needs tls-cert and tls-key"},
    {{"--tls-cert=cert.pem"}, "tls-key is missing"},
    {{"--metrics=127.0.0.1"}, "must be HOST:PORT"},
    {{"--metrics=[::1]"}, "must be HOST:PORT"},
    {{"--metrics=unix:m"}, "must be HOST:PORT"},
    {{"--data-dir=d", "--backplane=redis://127.0.0.1:1"}, "the cache is in Redis"},
};

TEST_EACH(mistake_is_refused_with_its_cause, COUNT_OF(refused))
{
    struct process *check = CHECK(refused[_i].arguments[0], refused[_i].arguments[1]);
    ck_assert_int_eq(check->status, 2);
    assert_contains(process_errors(check), refused[_i].cause);
    ck_assert_str_eq(process_output(check), "");
}

static const char *const with_a_password[] = {
    "--backplane=redis://:hunter2@127.0.0.1:1",
    "--backplane=redis://me:hunter2@x@127.0.0.1:1/3",
    "--backplane=redis://:hunter2",
    "--backplane=redis://127.0.0.1:1?password=hunter2",
    "--backplane=rediss://:hunter2@127.0.0.1:1",
    "--bakplane=redis://:hunter2@127.0.0.1:1",
    "--listen=redis://:hunter2@127.0.0.1:1",
    "redis://:hunter2@127.0.0.1:1",
};

TEST_EACH(password_is_never_printed, COUNT_OF(with_a_password))
{
    struct process *check = CHECK(with_a_password[_i]);
    const char *printed = textf("%s%s", process_output(check), process_errors(check));
    ck_assert_str_ne(printed, "");
    assert_lacks(printed, "hunter2");
}

static const char *const non_loopback[] = {"0.0.0.0:7477", "[::]:7477", "192.0.2.1:7477"};

TEST_EACH(non_loopback_address_needs_users_or_allow_anonymous, COUNT_OF(non_loopback))
{
    const char *address = non_loopback[_i];
    struct process *open = CHECK("--listen", "127.0.0.1:0", "--listen", address);
    ck_assert_int_eq(open->status, 2);
    assert_contains(process_errors(open), textf("%s is not a loopback address", address));
    assert_contains(process_errors(open), "--allow-anonymous");

    ck_assert_int_eq(CHECK("--listen", address, "--allow-anonymous")->status, 0);

    struct process *guarded = CHECK("--listen", address, "--config", write_config(ANN));
    ck_assert_int_eq(guarded->status, 0);
    assert_contains(process_errors(guarded), "are not encrypted");
}

TEST(check_leaves_a_running_broker_alone)
{
    const char *directory = temp_dir();
    struct crierd *broker = CRIERD("--data-dir", directory);
    ck_assert_int_eq(CHECK("--listen", broker->address, "--data-dir", directory)->status, 0);
    peer_expect_nothing(peer_open(broker->address, "{}"));
    shut_down(broker);
}
