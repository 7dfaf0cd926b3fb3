/*
 * options.c - the command line.
 */
#include "tests/bench/harness/options.h"

#include "tests/bench/harness/results.h"

#include <err.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>

static const struct suite *const suites[] = {
    &suite_players,    &suite_peers,  &suite_websocket, &suite_services,  &suite_roles,
    &suite_neighbours, &suite_growth, &suite_sessions,  &suite_backplane, NULL};

static const char usage[] =
    "usage: bench [OPTION...] [SUITE | WORKLOAD | CASE]...\n"
    "       make bench BENCH='...'\n"
    "\n"
    "Runs what is named, or else the suites players, peers, websocket, services, roles and\n"
    "neighbours. Exits 1 if a run failed, for example by losing a message.\n"
    "\n"
    "  -b, --brokers LIST   from crier,nats,redis,valkey,mosquitto,zeromq,relay (all installed)\n"
    "  -s, --seconds S      the length of a run; a paced run takes twice that (0.5)\n"
    "  -r, --repeats N      runs of each broker (3)\n"
    "  -w, --window N       messages that a flooding sender keeps in flight (by workload)\n"
    "  -p, --players N      play one game with this many players, instead of searching\n"
    "  -c, --crierd COMMAND another build, or one under valgrind; give absolute paths\n"
    "  -B, --baseline PATH  run this crierd too, in turns, and print the ratios; an absolute path\n"
    "  -o, --output FOLDER  for the table and pictures; its disk is the one measured (results)\n"
    "\n"
    "The servers' output from the last run that failed is kept in FOLDER/servers.log.\n"
    "\n"
    "examples: bench -b crier,relay -s 0.3 -r 1 fan-out\n"
    "          bench -b crier --baseline /usr/local/bin/crierd peers\n";

static _Noreturn void show_help(void)
{
    fputs(usage, stdout);
    for (const struct suite *const *suite = suites; *suite != NULL; suite++) {
        printf("\n%s\n", (*suite)->name);
        for (const struct workload *w = (*suite)->workloads; w->name != NULL; w++) {
            printf("  %-20s %s\n", w->name, w->title);
            for (const struct entrant *e = w->entrants; e->run != NULL; e++)
                printf("    %-18s %s\n", e->name, e->title);
        }
    }
    exit(EXIT_SUCCESS);
}

static double parse_number(const char *option, const char *text, double least, double most)
{
    char *end;
    double value = strtod(text, &end);
    if (*end != '\0' || !(value >= least && value <= most))
        errx(2, "--%s takes a number from %g to %g, not \"%s\"", option, least, most, text);
    return value;
}

static void choose_brokers(struct options *options, char *list)
{
    for (int i = 0; i < BROKER_COUNT; i++)
        options->left_out[i] = true;
    for (const char *name; (name = strsep(&list, ",")) != NULL;) {
        int i = 0;
        while (i < BROKER_COUNT && strcmp(brokers[i]->name, name) != 0)
            i++;
        if (i == BROKER_COUNT)
            errx(2, "no broker is called \"%s\": see --help", name);
        options->left_out[i] = false;
    }
}

static void add_choice(struct options *options, struct choice choice)
{
    if (options->choice_count == MAX_WORKLOADS)
        errx(2, "more than %d workloads are named", MAX_WORKLOADS);
    options->choices[options->choice_count++] = choice;
}

static void choose_workloads(struct options *options, const char *name)
{
    unsigned before = options->choice_count;
    for (const struct suite *const *suite = suites; *suite != NULL; suite++) {
        for (const struct workload *w = (*suite)->workloads; w->name != NULL; w++) {
            if (strcmp(name, w->name) == 0 || strcmp(name, (*suite)->name) == 0)
                add_choice(options, (struct choice){w, NULL});
            for (const struct entrant *e = w->entrants; e->run != NULL; e++) {
                if (strcmp(name, e->name) == 0)
                    add_choice(options, (struct choice){w, e});
            }
        }
    }
    if (options->choice_count == before)
        errx(2, "no suite, workload or case is called \"%s\": see --help", name);
}

static void apply_option(struct options *options, int letter)
{
    switch (letter) {
    case 'b':
        choose_brokers(options, optarg);
        break;
    case 's':
        settings.duration = llround(parse_number("seconds", optarg, 0.01, 30) * SECOND);
        break;
    case 'r':
        settings.repeats = (unsigned)parse_number("repeats", optarg, 1, MAX_REPEATS);
        break;
    case 'w':
        settings.in_flight = (unsigned)parse_number("window", optarg, 1, 500000);
        break;
    case 'p':
        settings.players = (unsigned)parse_number("players", optarg, 1, 10000);
        break;
    case 'c':
        settings.crierd = optarg;
        break;
    case 'B':
        settings.baseline = optarg;
        break;
    case 'o':
        options->output = optarg;
        break;
    case 'h':
        show_help();
    default:
        errx(2, "see --help");
    }
}

void options_parse(struct options *out, int argc, char **argv)
{
    static const struct option known[] = {
        {"brokers", required_argument, NULL, 'b'}, {"seconds", required_argument, NULL, 's'},
        {"repeats", required_argument, NULL, 'r'}, {"window", required_argument, NULL, 'w'},
        {"players", required_argument, NULL, 'p'}, {"crierd", required_argument, NULL, 'c'},
        {"output", required_argument, NULL, 'o'},  {"baseline", required_argument, NULL, 'B'},
        {"help", no_argument, NULL, 'h'},          {0},
    };
    *out = (struct options){.output = "results"};
    settings = (struct settings){.duration = 500 * MILLISECOND, .repeats = 3, .crierd = "crierd"};
    for (int letter; (letter = getopt_long(argc, argv, "b:s:r:w:p:c:B:o:h", known, NULL)) != -1;)
        apply_option(out, letter);
    for (int i = optind; i < argc; i++)
        choose_workloads(out, argv[i]);
    if (optind == argc) {
        choose_workloads(out, suite_players.name);
        choose_workloads(out, suite_peers.name);
        choose_workloads(out, suite_websocket.name);
        choose_workloads(out, suite_services.name);
        choose_workloads(out, suite_roles.name);
        choose_workloads(out, suite_neighbours.name);
    }
}
