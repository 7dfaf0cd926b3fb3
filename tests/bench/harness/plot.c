/*
 * plot.c - the age of messages against the number of players, as SVG.
 *
 * Each dot is one game of a search. A line joins an entrant's medians, and leaves the plot at the
 * top, where the broker is overloaded.
 */
#include "tests/bench/harness/results.h"
#include "tests/bench/harness/svg.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEFT = 64,
    TOP = 56,
    PLOT_WIDTH = 620,
    PLOT_HEIGHT = 260,
    WIDTH = LEFT + PLOT_WIDTH + 190,
    HEIGHT = TOP + PLOT_HEIGHT + 76,
    LOWEST_MS = 15,
    HIGHEST_MS = 35,
    STEP_MS = 5,
    STEP_PLAYERS = 200,
    LEGEND_PITCH = 22,
};

static const char *const dashes[] = {"", "6 3", "", "6 3", "2 3", "9 3 2 3"};

static double x_of(double players, double most_players)
{
    return LEFT + PLOT_WIDTH * players / most_players;
}

static double y_of(double ms)
{
    return TOP + PLOT_HEIGHT * (HIGHEST_MS - ms) / (HIGHEST_MS - LOWEST_MS);
}

static int compare_points(const void *left, const void *right)
{
    const struct point *a = left, *b = right;
    if (a->players != b->players)
        return a->players < b->players ? -1 : 1;
    return (a->age > b->age) - (a->age < b->age);
}

/* Returns the number of points of all the line's runs, which are sorted by players and by age. */
static size_t sort_points(struct point out[MAX_REPEATS * MAX_POINTS], const struct line *line)
{
    size_t count = 0;
    for (const struct outcome *run = line->runs; run < line->runs + line->count; run++) {
        memcpy(out + count, run->points, run->point_count * sizeof(*out));
        count += run->point_count;
    }
    qsort(out, count, sizeof(*out), compare_points);
    return count;
}

static void write_axes(FILE *out, unsigned most_players)
{
    for (int ms = LOWEST_MS; ms <= HIGHEST_MS; ms += STEP_MS)
        fprintf(out,
                "<path class='%s' d='M%d %.0fh%d'/><text class='note' x='%d' y='%.0f' "
                "text-anchor='end'>%d ms</text>\n",
                ms == MAX_AGE_MS ? "bound" : "grid", LEFT, y_of(ms), PLOT_WIDTH, LEFT - 8,
                y_of(ms) + 4, ms);
    for (unsigned players = 0; players <= most_players; players += STEP_PLAYERS)
        fprintf(out, "<text class='note' x='%.0f' y='%d' text-anchor='middle'>%u</text>\n",
                x_of(players, most_players), TOP + PLOT_HEIGHT + 18, players);
    fprintf(out, "<clipPath id='plot'><rect x='%d' y='%d' width='%d' height='%d'/></clipPath>\n",
            LEFT, TOP, PLOT_WIDTH, PLOT_HEIGHT);
}

static void write_curve(FILE *out, const struct line *line, unsigned index, unsigned most_players)
{
    static struct point points[MAX_REPEATS * MAX_POINTS];
    size_t count = sort_points(points, line);
    const char *class = svg_class_of(line->entrant->broker);
    fputs("<g clip-path='url(#plot)'>", out);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "<circle class='%s' cx='%.1f' cy='%.1f' r='2'/>", class,
                x_of(points[i].players, most_players), y_of(points[i].age / MILLISECOND));
    const char *dash = dashes[index % (sizeof(dashes) / sizeof(*dashes))];
    fprintf(out, "\n<path class='%s' stroke-dasharray='%s' d='M", class, dash);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && points[end].players == points[first].players)
            end++;
        const struct point *median = &points[(first + end - 1) / 2];
        fprintf(out, " %.1f %.1f", x_of(median->players, most_players),
                y_of(median->age / MILLISECOND));
    }
    struct summary players = {0};
    line_summarize(&players, line, CAPACITY);
    unsigned x = LEFT + PLOT_WIDTH + 16, y = TOP + index * LEGEND_PITCH + 8;
    fprintf(out,
            "'/></g>\n<path class='%s' stroke-dasharray='%s' d='M%u %uh28'/>"
            "<text class='%s' x='%u' y='%u'>%s: %.0f</text>\n",
            class, dash, x, y, class, x + 34, y + 4, line->entrant->name, players.median);
}

bool plot_write(const char *path, const struct results *results, const char *caption)
{
    double most = 0;
    struct summary players;
    for (const struct line *line = results->lines; line < results->lines + results->count; line++) {
        if (line_summarize(&players, line, CAPACITY))
            most = fmax(most, players.median);
    }
    if (most == 0)
        return false;
    unsigned most_players = ((unsigned)most / STEP_PLAYERS + 2) * STEP_PLAYERS;

    FILE *out = svg_open(path, "The age of messages against players", WIDTH, HEIGHT);
    fprintf(out,
            "<text class='title' x='24' y='26'>%s</text>\n<text class='note' x='24' y='43'>The "
            "age that 99%% of messages do not exceed, against the players on one core</text>\n",
            results->workload->title);
    write_axes(out, most_players);
    for (unsigned i = 0; i < results->count; i++) {
        if (!results->lines[i].is_baseline && line_failure(&results->lines[i]) == NULL)
            write_curve(out, &results->lines[i], i, most_players);
    }
    fprintf(out, "<text class='note' x='24' y='%d'><![CDATA[%s]]></text>\n", HEIGHT - 20, caption);
    svg_close(out, path);
    return true;
}
