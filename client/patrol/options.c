/*
 * options.c - parsing the command line. An option overrides its environment variable.
 */
#include "options.h"

#include "system/system.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    EXIT_USAGE = 2
};

#define exit_with_usage_error(...) (print_error(__VA_ARGS__), exit(EXIT_USAGE))

static const char HELP[] =
    "usage: crier-patrol [OPTION]...\n"
    "Slip past the guards, and see the scores of everyone in your room.\n"
    "\n"
    "  --server ADDR      the broker's address, or a comma-separated list\n"
    "                     (default: $CRIER_SERVER, or " CRIER_DEFAULT_SERVER ")\n"
    "  --ca FILE          the CA certificates to trust for tls:// (default: $CRIER_CA)\n"
    "  --room ROOM        the room whose scoreboard to share (default: lobby)\n"
    "  --name NAME        your name on the scoreboard (default: LOGIN@HOST)\n"
    "  --seed N           the same seed gives the same round\n"
    "  --bot              let the computer play\n"
    "  --headless         open no window, and print each event as a line\n"
    "  --fast             run as fast as possible\n"
    "  --rounds N         exit after N game overs, printing the scoreboard\n"
    "  --screenshot FILE  on exit, save the last frame as a PNG\n"
    "  --help, --version\n"
    "\n"
    "$CRIER_TOKEN is the credential, for a broker that asks for one.\n"
    "Keys: W A S D move, Shift runs, Space jumps, arrows look, Esc gives up.\n";

static const struct option OPTIONS[] = {
    {"server", required_argument, NULL, 's'},
    {"ca", required_argument, NULL, 'c'},
    {"room", required_argument, NULL, 'r'},
    {"name", required_argument, NULL, 'n'},
    {"seed", required_argument, NULL, 'e'},
    {"bot", no_argument, NULL, 'b'},
    {"headless", no_argument, NULL, 'l'},
    {"fast", no_argument, NULL, 'f'},
    {"rounds", required_argument, NULL, 'o'},
    {"screenshot", required_argument, NULL, 'p'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},
    {0},
};

static const char *from_environment(const char *name)
{
    const char *value = getenv(name);
    return value != NULL && *value != '\0' ? value : NULL;
}

static uint64_t parse_number(const char *option, const char *text, uint64_t min, uint64_t max)
{
    char *end;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end != '\0' || errno != 0 || number < min ||
        number > max)
        exit_with_usage_error("%s takes a whole number from %" PRIu64 " to %" PRIu64, option, min,
                              max);
    return number;
}

/* The error message does not quote the name, which may contain terminal control characters. */
static void check_name(const char *option, const char *name)
{
    if (strlen(name) > MAX_NAME)
        exit_with_usage_error("%s is longer than %d bytes", option, MAX_NAME);
    const char *problem = crier_level_problem(name);
    if (problem != NULL)
        exit_with_usage_error("%s cannot be a level of a topic: %s", option, problem);
}

static const char *default_name(struct options *options)
{
    const char *user = system_user_name(), *host = system_host_name();
    snprintf(options->default_name, sizeof(options->default_name), "%.30s@%.32s",
             user != NULL ? user : "player", host != NULL ? host : "");
    return options->default_name;
}

static void store_option(struct options *options, int option, const char *value)
{
    struct settings *settings = &options->settings;
    switch (option) {
    case 's':
        settings->address.servers = value;
        break;
    case 'c':
        settings->address.ca_file = value;
        break;
    case 'r':
        settings->address.room = value;
        break;
    case 'n':
        settings->address.player = value;
        break;
    case 'e':
        settings->seed = parse_number("--seed", value, 0, UINT64_MAX);
        break;
    case 'o':
        settings->rounds = (int)parse_number("--rounds", value, 1, INT_MAX);
        break;
    case 'b':
        settings->has_bot = true;
        break;
    case 'l':
        options->is_headless = true;
        break;
    case 'f':
        options->is_fast = true;
        break;
    case 'p':
        options->screenshot = value;
        break;
    case 'h':
        fputs(HELP, stdout);
        exit(EXIT_SUCCESS);
    case 'v':
        printf("crier-patrol %s\n", crier_version());
        exit(EXIT_SUCCESS);
    default:
        exit_with_usage_error("see crier-patrol --help");
    }
}

void options_parse(struct options *options, int argc, char **argv)
{
    *options = (struct options){0};
    struct settings *settings = &options->settings;
    settings->seed = (uint64_t)time(NULL) * (uint64_t)getpid();
    settings->address = (struct room_address){
        .room = "lobby",
        .player = default_name(options),
        .servers = from_environment("CRIER_SERVER"),
        .token = from_environment("CRIER_TOKEN"),
        .ca_file = from_environment("CRIER_CA"),
    };
    for (int option; (option = getopt_long(argc, argv, "", OPTIONS, NULL)) != -1;)
        store_option(options, option, optarg);

    if (optind < argc)
        exit_with_usage_error("this program takes only options; see crier-patrol --help");
    check_name("--room", settings->address.room);
    check_name("--name", settings->address.player);
    const char *problem = crier_servers_problem(settings->address.servers);
    if (problem != NULL)
        exit_with_usage_error("--server or CRIER_SERVER: %s", problem);
    if (options->is_headless && settings->rounds > 0 && !settings->has_bot)
        exit_with_usage_error("with --headless, --rounds needs --bot: nobody else could play them");
    settings->events = options->is_headless ? stdout : NULL;
    settings->warnings = stderr;
}
