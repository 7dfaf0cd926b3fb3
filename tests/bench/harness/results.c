/*
 * results.c - medians, and verdicts on them.
 */
#include "tests/bench/harness/results.h"

#include <math.h>
#include <stdlib.h>

const char *line_failure(const struct line *line)
{
    for (unsigned i = 0; i < line->count; i++) {
        if (line->runs[i].failure[0] != '\0')
            return line->runs[i].failure;
    }
    return NULL;
}

bool line_is_generator_bound(const struct line *line)
{
    unsigned bound = 0;
    for (unsigned i = 0; i < line->count; i++)
        bound += line->runs[i].generator_bound;
    return 2 * bound > line->count;
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static const struct figure *find_figure(const struct outcome *run, const char *name)
{
    for (unsigned i = 0; i < run->count; i++) {
        if (strcmp(run->figures[i].name, name) == 0)
            return &run->figures[i];
    }
    return NULL;
}

bool line_summarize(struct summary *out, const struct line *line, const char *figure)
{
    double values[MAX_REPEATS];
    unsigned count = line->count;
    if (count == 0)
        return false;
    for (unsigned i = 0; i < count; i++) {
        const struct figure *found = find_figure(&line->runs[i], figure);
        if (found == NULL)
            return false;
        values[i] = found->value;
        out->unit = found->unit;
    }
    qsort(values, count, sizeof(*values), compare_doubles);
    out->median = (values[(count - 1) / 2] + values[count / 2]) / 2;
    out->spread = out->median != 0 ? (values[count - 1] - values[0]) / 2 / fabs(out->median) : 0;
    return true;
}

double line_ratio(const struct line *line, const struct line *baseline, const char *figure)
{
    struct summary ours, theirs;
    if (!line_summarize(&ours, line, figure) || !line_summarize(&theirs, baseline, figure))
        return NAN;
    return ours.median / theirs.median;
}

/* A line with a failed run is worse than any other. */
static const struct line *find_worst_line(const struct results *results, const char *figure)
{
    const struct line *worst = NULL;
    for (const struct line *line = results->lines; line < results->lines + results->count; line++) {
        if (line->is_baseline || line->entrant->broker->kind != BROKER_OURS)
            continue;
        if (line_failure(line) != NULL)
            return line;
        if (worst == NULL || line_ratio(line, worst, figure) > 1)
            worst = line;
    }
    return worst;
}

static const struct line *find_line(const struct results *results, const char *entrant)
{
    for (unsigned i = 0; i < results->count; i++) {
        if (strcmp(results->lines[i].entrant->name, entrant) == 0)
            return &results->lines[i];
    }
    return NULL;
}

/* Returns how many times as good `a` is as `b`. */
static double lead(struct summary a, struct summary b)
{
    return more_is_better(a.unit) ? a.median / b.median : b.median / a.median;
}

static const struct line *best_peer(const struct results *results, const char *figure)
{
    const struct line *best = NULL;
    struct summary record = {0}, summary;
    for (const struct line *line = results->lines; line < results->lines + results->count; line++) {
        if (line->entrant->broker->kind == BROKER_PEER && line_summarize(&summary, line, figure) &&
            (best == NULL || lead(summary, record) > 1)) {
            best = line;
            record = summary;
        }
    }
    return best;
}

struct verdict results_judge(const struct results *results, const struct target *target)
{
    const struct line *line = strcmp(target->entrant, WORST_ENTRANT) == 0
                                  ? find_worst_line(results, target->figure)
                                  : find_line(results, target->entrant);
    struct summary ours, theirs;
    if (line == NULL)
        return (struct verdict){.judgement = JUDGEMENT_NONE};
    if (line_failure(line) != NULL)
        return (struct verdict){.judgement = JUDGEMENT_MISSED, .value = NAN, .line = line};
    if (!line_summarize(&ours, line, target->figure))
        return (struct verdict){.judgement = JUDGEMENT_NONE};

    struct verdict verdict = {.unit = ours.unit, .value = ours.median, .line = line};
    if (target->rule == RULE_LEADS_BY || target->rule == RULE_COSTS_AT_MOST) {
        verdict.other = target->other != NULL ? find_line(results, target->other)
                                              : best_peer(results, target->figure);
        if (verdict.other == NULL || !line_summarize(&theirs, verdict.other, target->figure))
            return (struct verdict){.judgement = JUDGEMENT_NONE};
        verdict.value =
            target->rule == RULE_LEADS_BY ? lead(ours, theirs) : ours.median / theirs.median;
    }
    bool is_floor = target->rule == RULE_LEADS_BY || target->rule == RULE_AT_LEAST;
    bool met = is_floor ? verdict.value >= target->bound : verdict.value <= target->bound;
    verdict.judgement = met ? JUDGEMENT_MET : JUDGEMENT_MISSED;
    return verdict;
}

struct text figure_text(double value, enum unit unit)
{
    static const char *const steps[][4] = {
        [UNIT_NANOSECONDS] = {" ns", " µs", " ms", " s"},
        [UNIT_PER_SECOND] = {"", " k", " M", " G"},
        [UNIT_BYTES] = {" B", " kB", " MB", " GB"},
    };
    struct text out;
    if (unit == UNIT_COUNT || unit == UNIT_PLAYERS) {
        snprintf(out.text, sizeof(out.text), "%.0f", value);
    } else if (unit == UNIT_SHARE) {
        snprintf(out.text, sizeof(out.text), "%.*f%%", value < 0.01 ? 3 : 0, 100 * value);
    } else {
        int step = 0;
        for (; step < 3 && value >= 999.5; step++)
            value /= 1000;
        int decimals = (value < 99.95) + (value < 9.995);
        snprintf(out.text, sizeof(out.text), "%.*f%s", decimals, value, steps[unit][step]);
    }
    return out;
}
