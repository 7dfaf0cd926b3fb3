/*
 * main.c - bench: crier beside other brokers, and beside itself.
 *
 * Within a workload the entrants take turns, a run each, so that a machine whose speed drifts
 * favours none of them. Only figures from one invocation can be compared.
 */
#include "tests/bench/harness/machine.h"
#include "tests/bench/harness/options.h"
#include "tests/bench/harness/results.h"

#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define TABLE_FILE "table.txt"
#define CHART_FILE "chart.svg"
#define PLOT_FILE "ages.svg"

struct turn {
    const struct workload *workload;
    const struct line *line;
};

static void take_turn(const void *argument)
{
    const struct turn *turn = argument;
    if (turn->line->is_baseline)
        settings.crierd = settings.baseline; /* This changes only the trial's own process. */
    turn->workload->run(turn->workload, turn->line->entrant);
    server_stop_ours();
}

/* Leaves out the brokers that are not installed, and lists the versions of the others. */
static void find_brokers(struct crier_buffer *versions, struct options *options)
{
    for (int i = 0; i < BROKER_COUNT; i++) {
        char version[32];
        if (options->left_out[i])
            continue;
        if (!broker_version(version, sizeof(version), brokers[i])) {
            if (brokers[i] == &broker_crier)
                errx(2, "cannot run \"%s\": is it built?", settings.crierd);
            warnx("%s is left out: %s is not on the PATH", brokers[i]->name, brokers[i]->program);
            options->left_out[i] = true;
        } else if (brokers[i]->kind != BROKER_LIMIT) {
            put_text(versions, "%s%s %s", versions->size > 0 ? ", " : "", brokers[i]->name,
                     version);
        }
    }
    put_byte(versions, '\0');
    if (versions->failed)
        errx(2, "out of memory");
}

static bool is_left_out(const struct options *options, const struct broker *broker)
{
    int i = 0;
    while (brokers[i] != broker)
        i++;
    return options->left_out[i];
}

static void add_lines(struct results *results, const struct options *options,
                      const struct entrant *only)
{
    for (const struct entrant *e = results->workload->entrants; e->name != NULL; e++) {
        if (is_left_out(options, e->broker) || (only != NULL && e != only))
            continue;
        results->lines[results->count++] = (struct line){.entrant = e};
        if (e->broker == &broker_crier && settings.baseline != NULL)
            results->lines[results->count++] = (struct line){.entrant = e, .is_baseline = true};
    }
}

/* Returns whether every run succeeded. */
static bool run_workload(struct results *results)
{
    bool succeeded = true;
    for (unsigned round = 0; round < settings.repeats; round++) {
        for (struct line *line = results->lines; line < results->lines + results->count; line++) {
            if (line_failure(line) != NULL)
                continue;
            struct turn turn = {results->workload, line};
            line->runs[line->count++] = trial_run(take_turn, &turn);
            succeeded &= line_failure(line) == NULL;
        }
    }
    return succeeded;
}

static void write_heading(FILE *out, const char *versions)
{
    machine_describe(out);
    fprintf(out,
            "Brokers: %s\nRuns:    %u of %g s each; a figure is their median, ± half their range\n",
            versions, settings.repeats, (double)settings.duration / SECOND);
    if (settings.baseline != NULL)
        fprintf(out, "Baseline: %s\n", settings.baseline);
    fputs("Columns: median, 99th and longest are delays; broker and generator are shares of a "
          "core\n",
          out);
    fflush(out);
}

static FILE *open_table(const char *folder)
{
    if ((mkdir(folder, 0777) != 0 && errno != EEXIST) || chdir(folder) != 0)
        err(2, "%s", folder);
    unlink(CHART_FILE); /* An older chart or log would be mistaken for this run's. */
    unlink(PLOT_FILE);
    unlink(LOG_FILE);
    FILE *table = fopen(TABLE_FILE, "we");
    if (table == NULL)
        err(2, "%s/" TABLE_FILE, folder);
    return table;
}

static void write_summary(FILE *table, const struct results *all, unsigned count,
                          const char *versions)
{
    if (count > 1) {
        table_write_verdicts(stdout, all, count);
        table_write_verdicts(table, all, count);
    }
    if (settings.baseline != NULL) {
        table_write_ratios(stdout, all, count);
        table_write_ratios(table, all, count);
    }
    if (fclose(table) != 0)
        err(2, TABLE_FILE);
    bool charted = chart_write(CHART_FILE, all, count, versions);
    bool plotted = false;
    for (unsigned i = 0; i < count && !plotted; i++)
        plotted = all[i].workload->charted != NULL && plot_write(PLOT_FILE, &all[i], versions);
    char *folder = get_current_dir_name();
    printf("\nWrote " TABLE_FILE "%s%s in %s\n", plotted ? ", " PLOT_FILE : "",
           charted ? " and " CHART_FILE : "", folder);
    free(folder);
}

int main(int argc, char **argv)
{
    static struct results all[MAX_WORKLOADS];
    struct options options;
    struct crier_buffer names = {0};
    options_parse(&options, argc, argv);
    machine_prepare();
    find_brokers(&names, &options);
    const char *versions = (const char *)names.data;
    FILE *table = open_table(options.output);
    write_heading(stdout, versions);
    write_heading(table, versions);

    unsigned count = 0;
    bool succeeded = true;
    for (unsigned i = 0; i < options.choice_count; i++) {
        struct results *results = &all[count];
        results->workload = options.choices[i].workload;
        add_lines(results, &options, options.choices[i].only);
        if (results->count == 0)
            continue;
        succeeded &= run_workload(results);
        table_write(stdout, results);
        table_write(table, results);
        count++;
    }
    write_summary(table, all, count, versions);
    crier_buffer_free(&names);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
