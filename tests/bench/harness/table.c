/*
 * table.c - results as plain text.
 */
#include "tests/bench/harness/results.h"

#include <math.h>
#include <sys/param.h>

enum {
    NAME_WIDTH = 16,
    VALUE_WIDTH = 8,
    SPREAD_WIDTH = 6,
};

static int column_width(const struct figure *figure)
{
    return 2 + MAX((int)strlen(figure->name), VALUE_WIDTH);
}

/* printf pads by bytes, and "µ" has two. */
static void write_right(FILE *out, const char *text, int width)
{
    fprintf(out, "%*s", width + (strstr(text, "µ") != NULL), text);
}

/* A share or a count only explains the other figures, so its spread would be clutter. */
static bool shows_spread(const struct figure *figure)
{
    return figure->unit != UNIT_SHARE && figure->unit != UNIT_COUNT;
}

static void write_cell(FILE *out, const struct line *line, const struct figure *column)
{
    struct summary summary;
    bool known = line_summarize(&summary, line, column->name);
    write_right(out, known ? figure_text(summary.median, summary.unit).text : "-",
                column_width(column));
    if (!shows_spread(column))
        return;
    char spread[16] = "";
    if (known && line->count > 1)
        snprintf(spread, sizeof(spread), " ±%.0f%%", 100 * summary.spread);
    fprintf(out, "%-*s", SPREAD_WIDTH + (spread[0] != '\0'), spread);
}

static void write_line(FILE *out, const struct line *line, const struct outcome *columns)
{
    fprintf(out, "  %-*s", NAME_WIDTH, line->is_baseline ? "  baseline" : line->entrant->name);
    if (line_failure(line) != NULL) {
        fprintf(out, "  FAILED: %s\n", line_failure(line));
        return;
    }
    for (unsigned i = 0; i < columns->count; i++)
        write_cell(out, line, &columns->figures[i]);
    fputs(line_is_generator_bound(line) ? "  (generator-bound)\n" : "\n", out);
}

/* Write each of a line's figures as a multiple of the baseline's. */
static void write_ratios(FILE *out, const struct line *baseline, const struct outcome *columns)
{
    fprintf(out, "  %-*s", NAME_WIDTH, "  ratio");
    for (const struct figure *f = columns->figures; f < columns->figures + columns->count; f++) {
        double ratio = line_ratio(baseline - 1, baseline, f->name);
        if (shows_spread(f) && isfinite(ratio))
            fprintf(out, "%*.2f×%*s", column_width(f) - 1, ratio, SPREAD_WIDTH, "");
        else
            fprintf(out, "%*s", column_width(f) + (shows_spread(f) ? SPREAD_WIDTH : 0), "");
    }
    fputc('\n', out);
}

static void write_verdict(FILE *out, const struct target *target, struct verdict verdict)
{
    fprintf(out, "%-6s  %s%s, %s: ", verdict.judgement == JUDGEMENT_MET ? "met" : "MISSED",
            strcmp(target->entrant, WORST_ENTRANT) == 0 ? "the worst is " : "",
            verdict.line->entrant->name, target->figure);
    if (isnan(verdict.value))
        fputs("a run failed\n", out);
    else if (target->rule == RULE_LEADS_BY)
        fprintf(out, "%.2f× as good as %s (at least %g×)\n", verdict.value,
                verdict.other->entrant->name, target->bound);
    else if (target->rule == RULE_COSTS_AT_MOST)
        fprintf(out, "%.2f× that of %s (at most %g×)\n", verdict.value,
                verdict.other->entrant->name, target->bound);
    else
        fprintf(out, "%s (at %s %s)\n", figure_text(verdict.value, verdict.unit).text,
                target->rule == RULE_AT_MOST ? "most" : "least",
                figure_text(target->bound, verdict.unit).text);
}

static void write_verdicts(FILE *out, const struct results *results, const char *label)
{
    const struct target *targets = results->workload->targets;
    for (unsigned i = 0; i < MAX_TARGETS && targets[i].entrant != NULL; i++) {
        struct verdict verdict = results_judge(results, &targets[i]);
        if (verdict.judgement != JUDGEMENT_NONE) {
            fprintf(out, "  %-*s  ", NAME_WIDTH, label);
            write_verdict(out, &targets[i], verdict);
        }
    }
}

void table_write(FILE *out, const struct results *results)
{
    const struct outcome *columns = &results->lines[0].runs[0];
    for (unsigned i = 1; i < results->count; i++) {
        if (results->lines[i].runs[0].count > columns->count)
            columns = &results->lines[i].runs[0];
    }
    fprintf(out, "\n%s: %s\n  %*s", results->workload->name, results->workload->title, NAME_WIDTH,
            "");
    for (const struct figure *f = columns->figures; f < columns->figures + columns->count; f++)
        fprintf(out, "%*s%*s", column_width(f), f->name, shows_spread(f) ? SPREAD_WIDTH : 0, "");
    fputc('\n', out);
    for (unsigned i = 0; i < results->count; i++) {
        write_line(out, &results->lines[i], columns);
        if (results->lines[i].is_baseline)
            write_ratios(out, &results->lines[i], columns);
    }
    write_verdicts(out, results, "target");
    fflush(out);
}

void table_write_verdicts(FILE *out, const struct results *all, unsigned count)
{
    fputs("\nTargets\n", out);
    for (unsigned i = 0; i < count; i++)
        write_verdicts(out, &all[i], all[i].workload->name);
}

/* A line is compared by the figure that the chart shows, or else by its first. */
static void write_main_ratio(FILE *out, const struct workload *workload,
                             const struct line *baseline)
{
    const struct line *line = baseline - 1;
    const char *figure =
        workload->charted != NULL ? workload->charted : line->runs[0].figures[0].name;
    struct summary ours, theirs;
    fprintf(out, "  %-*s  %-*s", NAME_WIDTH, workload->name, NAME_WIDTH, line->entrant->name);
    if (!line_summarize(&ours, line, figure) || !line_summarize(&theirs, baseline, figure))
        fputs("a run failed\n", out);
    else
        fprintf(out, "%6.2f×  %s: %s against %s\n", ours.median / theirs.median, figure,
                figure_text(ours.median, ours.unit).text,
                figure_text(theirs.median, theirs.unit).text);
}

void table_write_ratios(FILE *out, const struct results *all, unsigned count)
{
    fputs("\nAgainst the baseline (below 1 is better, except for rates and players)\n", out);
    for (const struct results *results = all; results < all + count; results++) {
        for (unsigned i = 0; i < results->count; i++) {
            if (results->lines[i].is_baseline)
                write_main_ratio(out, results->workload, &results->lines[i]);
        }
    }
}
