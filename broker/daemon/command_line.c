/*
 * command_line.c - parses crierd's arguments and prints --help.
 *
 * getopt's own error messages are turned off, because they quote a whole argument, which may
 * contain a password.
 */
#include "broker/daemon/command_line.h"

#include "broker/daemon/nearest.h"

#include <getopt.h>
#include <unistd.h>

enum {
    OPTION_CHECK = 256,
    OPTION_HEALTH_CHECK,
    OPTION_FIRST_SETTING,
    OWN_OPTION_COUNT = 5,
    HELP_COLUMN = 27,
};

static const struct option own_options[OWN_OPTION_COUNT] = {
    {"config", required_argument, NULL, 'c'},
    {"check", no_argument, NULL, OPTION_CHECK},
    {"health-check", no_argument, NULL, OPTION_HEALTH_CHECK},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
};

static void list_options(struct option *options)
{
    memcpy(options + SETTING_COUNT, own_options, sizeof(own_options));
    for (int i = 0; i < SETTING_COUNT; i++)
        options[i] = (struct option){
            .name = SETTINGS[i].name,
            .has_arg = SETTINGS[i].argument != NULL ? required_argument : optional_argument,
            .val = OPTION_FIRST_SETTING + i,
        };
}

static bool report_bad_option(const char *argument, const struct option *options,
                              struct problem *problem)
{
    if (optopt != 0 && strncmp(argument, "--", 2) != 0)
        return problem_set(problem, "-%c is not an option", optopt);

    char typed[64];
    snprintf(typed, sizeof(typed), "%.*s", (int)strcspn(argument, "=: "), argument);
    if (optopt != 0)
        return problem_set(problem, "%s takes no value", typed);
    struct nearest nearest = {.typed = typed + 2};
    for (; options->name != NULL; options++)
        nearest_consider(&nearest, options->name);
    return problem_set(problem, "%s is not an option; the nearest is --%s", typed, nearest.name);
}

static bool apply_option(struct command_line *line, int option, struct problem *problem)
{
    switch (option) {
    case 'c':
        if (line->config_path != NULL)
            return problem_set(problem, "only one --config is allowed");
        line->config_path = optarg;
        return true;
    case 'h':
        line->action = ACTION_HELP;
        return true;
    case 'V':
        line->action = ACTION_VERSION;
        return true;
    case OPTION_CHECK:
        line->action = ACTION_CHECK;
        return true;
    case OPTION_HEALTH_CHECK:
        line->action = ACTION_HEALTH_CHECK;
        return true;
    default: {
        const struct setting *setting = &SETTINGS[option - OPTION_FIRST_SETTING];
        const char *text = optarg != NULL ? optarg : "yes";
        return overrides_add(&line->overrides, setting, text, (struct span){0}, problem) ||
               problem_at(problem, "--%s", setting->name);
    }
    }
}

static bool add_environment(struct command_line *line, struct problem *problem)
{
    if (!environment_read(&line->environment, environ, problem))
        return false;
    if (line->config_path == NULL)
        line->config_path = line->environment.config_path;
    return true;
}

bool command_line_parse(struct command_line *out, int argc, char **argv, struct problem *problem)
{
    struct option options[SETTING_COUNT + OWN_OPTION_COUNT + 1] = {0};
    list_options(options);
    *out = (struct command_line){.action = ACTION_SERVE};

    while (out->action != ACTION_HELP && out->action != ACTION_VERSION) {
        int at = optind;
        int option = getopt_long(argc, argv, "+:c:hV", options, NULL);
        if (option == -1 && optind == argc)
            return add_environment(out, problem);
        if (option == -1)
            return problem_set(
                problem, "argument %d is not an option; to read a file, use --config", optind);
        if (option == '?')
            return report_bad_option(argv[at], options, problem);
        if (option == ':')
            return problem_set(problem, "%s needs a value", argv[at]);
        if (!apply_option(out, option, problem))
            return false;
    }
    return true;
}

static void print_setting_help(FILE *out, const struct setting *setting,
                               const struct settings *defaults)
{
    const char *argument = setting->argument != NULL ? setting->argument : "";
    int width = fprintf(out, "  --%s %s", setting->name, argument);
    if (width >= HELP_COLUMN) {
        fputs("\n", out);
        width = 0;
    }
    fprintf(out, "%*s%s", HELP_COLUMN - width, "", setting->help);
    if (setting->argument != NULL && setting_is_set(setting, defaults)) {
        fputs(" [", out);
        setting_print(out, setting, defaults);
        fputs("]", out);
    }
    fputs("\n", out);
}

void command_line_print_help(FILE *out)
{
    fputs(
        "usage: crierd [OPTION...]\n"
        "A publish/subscribe broker for games. It runs in the foreground and logs to stderr.\n"
        "\n"
        "  -c, --config FILE        read settings and users; SIGHUP reads them again\n"
        "  --check                  check the settings, print them and exit\n"
        "  --health-check           exit with 0 if the broker at --metrics is healthy\n"
        "  -h, --help\n"
        "  -V, --version\n"
        "\n"
        "Settings [and defaults]. Each is also a variable such as CRIERD_MAX_FRAME, and a key in\n"
        "the file. The command line overrides the environment, which overrides the file.\n",
        out);
    struct settings defaults;
    settings_set_defaults(&defaults);
    for (size_t i = 0; i < SETTING_COUNT; i++)
        print_setting_help(out, &SETTINGS[i], &defaults);
    fputs("\n"
          "ADDR is HOST:PORT or [V6]:PORT, perhaps after tls://, ws:// or wss://; or unix:PATH.\n"
          "Port 0 picks one. Put proxy+ before an ADDR that gets a load balancer's PROXY header.\n"
          "URL is redis[s]://[[USER]:PASSWORD@]HOST:PORT[/DB]. SIZE is bytes, or K, M or G.\n"
          "\n"
          "  crierd                                            for games on this machine\n"
          "  crierd --listen 0.0.0.0:7477 --allow-anonymous    for a network that you trust\n"
          "  crierd --config crierd.conf                       with users and TLS\n"
          "\n"
          "See crierd(8) and crierd.conf(5).\n",
          out);
}
