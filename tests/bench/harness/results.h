/*
 * results.h - the results of a workload's runs, as numbers, a table and a chart.
 */
#ifndef CRIER_BENCH_RESULTS_H
#define CRIER_BENCH_RESULTS_H

#include "tests/bench/harness/workload.h"

enum {
    MAX_REPEATS = 25
};

/* One entrant's runs. */
struct line {
    const struct entrant *entrant;
    bool is_baseline; /* The line repeats the one before it, with the crierd of --baseline. */
    struct outcome runs[MAX_REPEATS];
    unsigned count;
};

struct results {
    const struct workload *workload;
    struct line lines[2 * MAX_ENTRANTS];
    unsigned count;
};

struct summary {
    enum unit unit;
    double median;
    double spread; /* Half the range, as a share of the median. */
};

enum judgement {
    JUDGEMENT_NONE, /* One of the two lines to compare was not run. */
    JUDGEMENT_MET,
    JUDGEMENT_MISSED,
};

struct verdict {
    enum judgement judgement;
    enum unit unit;
    double value;             /* This is compared with the bound. It is NAN if a run failed. */
    const struct line *line;  /* The line that was judged. */
    const struct line *other; /* The line that it was divided by, if `value` is a ratio. */
};

/* Text that can be passed straight to printf: figure_text(...).text. */
struct text {
    char text[32];
};

/* Returns the first failure among the line's runs, or NULL. */
const char *line_failure(const struct line *line);

/* Returns whether the generator was the bottleneck of most runs. */
bool line_is_generator_bound(const struct line *line);

/* Returns false if the line has no such figure. A line with a failed run has none at all. */
bool line_summarize(struct summary *out, const struct line *line, const char *figure);

/* Returns the line's figure divided by the baseline's, or NAN if either lacks the figure. */
double line_ratio(const struct line *line, const struct line *baseline, const char *figure);

struct verdict results_judge(const struct results *results, const struct target *target);

struct text figure_text(double value, enum unit unit);

void table_write(FILE *out, const struct results *results);
void table_write_verdicts(FILE *out, const struct results *all, unsigned count);
void table_write_ratios(FILE *out, const struct results *all, unsigned count);

/* Write the chart as SVG. Returns false, and writes nothing, if no workload is charted. */
bool chart_write(const char *path, const struct results *all, unsigned count, const char *caption);

/* Plot age against players as SVG. Returns false, and writes nothing, if there was no search. */
bool plot_write(const char *path, const struct results *results, const char *caption);

#endif
