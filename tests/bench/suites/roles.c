/*
 * roles.c - what signed tokens and roles cost, and what greedy players can do to a quiet one.
 */
#include "tests/bench/generator/signer.h"
#include "tests/bench/suites/fixture.h"

#define WITH_ROLE "with a role"
#define WITHOUT_USERS "without users"

/* The rules that the traffic uses come last. */
#define PLAYER_ROLE                                                       \
    "[tokens]\npublic-key = " PUBLIC_KEY_FILE "\ndefault-role = player\n" \
    "[role player]\n"                                                     \
    "read = news/#\nread = inbox/{user}\nread = room/{room}/#\n"          \
    "cache = room/{room}/who/{user}\ncall = api/#\n"                      \
    "dispatch = room/{room}/chat\ndispatch = room/{room}/move\n"

/* The broker counts every frame against these rates, which no sender here keeps up for long. */
#define HIGH_LIMITS "max-rate = 1000000000\nmax-byte-rate = 1G\nmax-backlog = 16M\n"

enum {
    PLAYERS = 1000,
    DEFAULT_MAX_RATE = 1000,
};

/* ---- The cost of roles ---- */

/* A size of 1 means that every client is a player with a token of its own. */
static const struct entrant with_and_without[] = {
    {.name = WITH_ROLE, .broker = &broker_crier, .size = 1},
    {.name = WITHOUT_USERS, .broker = &broker_crier},
    {0},
};

static char *make_token(const struct role *role)
{
    return signer_make_token(role->sends ? role->sends_to : role->receives_from);
}

static void run_with_roles(const struct workload *workload, const struct entrant *entrant)
{
    struct server description = {.entrant = entrant};
    if (entrant->size == 1) {
        signer_make_key(ALGORITHM_EDDSA);
        write_text_file("roles.conf", text_of(PLAYER_ROLE HIGH_LIMITS));
        description.options = "--config roles.conf";
        description.make_token = make_token;
    }
    struct server *server = start_server(description);
    struct traffic *traffic = start_traffic(workload->shape, server, 1);
    struct reading reading = measure_traffic(traffic, server, 1);
    report_traffic(traffic, &reading);
}

/* ---- Bad neighbours ---- */

/* The HELLOs are only queued, so all of them go out together after the last connection. */
static void sign_in_together(const struct entrant *entrant, enum algorithm algorithm)
{
    const char *tokens[PLAYERS];
    signer_make_key(algorithm);
    for (unsigned i = 0; i < PLAYERS; i++)
        tokens[i] = signer_make_token(i / 10);
    struct fixture *fixture = start_fixture_with_config(entrant, PLAYER_ROLE);

    start_timing(fixture);
    for (unsigned i = 0; i < PLAYERS; i++)
        neighbour_new(fixture->crowd, fixture->server,
                      (struct role){.tally = &fixture->tally, .token = tokens[i]});
    await_answers(fixture);
    expect_count("sessions", fixture->tally.sessions, PLAYERS);
    finish_timing(fixture, fixture->tally.sessions, fixture->tally.errors);
}

static void run_rs256_sign_ins(const struct entrant *entrant)
{
    sign_in_together(entrant, ALGORITHM_RS256);
}

static void run_eddsa_sign_ins(const struct entrant *entrant)
{
    sign_in_together(entrant, ALGORITHM_EDDSA);
}

/* The player keeps its socket full until two seconds' worth of messages have been delivered. */
static void run_player_flood(const struct entrant *entrant)
{
    const uint64_t subscribers = 100;
    signer_make_key(ALGORITHM_EDDSA);
    struct fixture *fixture = start_fixture_with_config(entrant, PLAYER_ROLE);
    add_subscribers(fixture, &fixture->tally, (unsigned)subscribers);
    struct client *player = connect_client(fixture, (struct role){.token = signer_make_token(0)});
    for (unsigned i = 0; i < 200 * DEFAULT_MAX_RATE; i++)
        pack_dispatch(client_output(player), topic_numbered(0, false).name, SMALL_PAYLOAD);

    start_timing(fixture);
    int64_t began = now();
    while (fixture->tally.messages < subscribers * 2 * DEFAULT_MAX_RATE)
        keep_waiting(fixture, "the flood");
    uint64_t allowed = (uint64_t)((now() - began + SECOND + STALL) * DEFAULT_MAX_RATE / SECOND);
    if (fixture->tally.messages > subscribers * allowed)
        fail("the player was not held to its rate");
    client_hang_up(player);
    finish_timing(fixture, fixture->tally.messages, fixture->tally.errors);
}

static const struct entrant cases[] = {
    CASE("rs256-sign-ins", run_rs256_sign_ins, "1,000 players sign in at once, with RS256"),
    CASE("eddsa-sign-ins", run_eddsa_sign_ins, "1,000 players sign in at once, with EdDSA"),
    CASE("player-flood", run_player_flood, "A player with the default limits floods a room of 100"),
    {0},
};

static const struct workload workloads[] = {
    {
        .name = "roles-one-to-one",
        .title = "With a role and without users, 1 → 1",
        .run = run_with_roles,
        .shape = {.window = 16384},
        .entrants = with_and_without,
        .targets = {{WITH_ROLE, CPU_A_DELIVERY, RULE_COSTS_AT_MOST, 1.05, WITHOUT_USERS}},
    },
    {
        .name = "roles-rooms",
        .title = "With a role and without users, 100 rooms of 10, all sending flat out",
        .run = run_with_roles,
        .shape = {.topology = TOPOLOGY_MEMBERS, .rooms = 100, .senders = 10, .window = 64},
        .entrants = with_and_without,
        .targets = {{WITH_ROLE, CPU_A_DELIVERY, RULE_COSTS_AT_MOST, 1.05, WITHOUT_USERS}},
    },
    {
        /* Each message arrives alone here, so each has a check of its own. */
        .name = "roles-60hz",
        .title = "With a role and without users, 10 rooms of 10, all sending at 60 Hz",
        .run = run_with_roles,
        .shape = {.topology = TOPOLOGY_MEMBERS, .rooms = 10, .senders = 10, .hz = 60},
        .entrants = with_and_without,
        .targets = {{WITH_ROLE, CPU_A_DELIVERY, RULE_COSTS_AT_MOST, 1.05, WITHOUT_USERS}},
    },
    NEIGHBOUR_WORKLOAD("greedy-players", "greedy players", cases),
    {0},
};

const struct suite suite_roles = {"roles", workloads};
