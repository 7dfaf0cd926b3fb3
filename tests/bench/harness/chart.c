/*
 * chart.c - results as SVG: a panel of bars for each workload, on a linear scale from zero.
 *
 * CPU a delivery is drawn as its inverse, deliveries a CPU-second: then the faster bar is longer.
 */
#include "tests/bench/harness/results.h"

#include "tests/bench/harness/svg.h"
#include "tests/bench/suites/measure.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>

enum {
    COLUMNS = 3,
    MARGIN = 24,
    PANEL_WIDTH = 292,
    HEADING_HEIGHT = 44,
    BAR_PITCH = 19,
    BAR_HEIGHT = 13,
    NAME_WIDTH = 96,
    BAR_WIDTH = 118,
    PANEL_GAP = 18,
    CAPTION_HEIGHT = 28,
    WIDTH = 2 * MARGIN + COLUMNS * PANEL_WIDTH - PANEL_GAP,
};

struct bar {
    const struct entrant *entrant;
    struct summary summary; /* The median is 0 if a run failed. */
};

static bool is_inverted(const struct workload *workload)
{
    return strcmp(workload->charted, CPU_A_DELIVERY) == 0;
}

static struct bar bar_of(const struct workload *workload, const struct line *line)
{
    struct bar bar = {.entrant = line->entrant};
    if (line_summarize(&bar.summary, line, workload->charted) && is_inverted(workload))
        bar.summary = (struct summary){UNIT_PER_SECOND, SECOND / bar.summary.median, 0};
    return bar;
}

static void write_bar(FILE *out, const struct bar *bar, double longest, unsigned y)
{
    const char *class = svg_class_of(bar->entrant->broker);
    double value = bar->summary.median,
           width = value > 0 ? fmax(1, BAR_WIDTH * value / longest) : 0;
    unsigned baseline = y + BAR_HEIGHT - 2;
    fprintf(out, "<text class='%s' y='%u'>%s</text>", class, baseline, bar->entrant->name);
    fprintf(out, "<rect class='%s' x='%d' y='%u' width='%.1f' height='%d' rx='2'/>", class,
            NAME_WIDTH, y, width, BAR_HEIGHT);
    fprintf(out, "<text class='%s' x='%.1f' y='%u'>%s</text>\n", class, NAME_WIDTH + width + 6,
            baseline, value > 0 ? figure_text(value, bar->summary.unit).text : "failed");
}

/* Returns the panel's height. */
static unsigned write_panel(FILE *out, const struct results *results, unsigned x, unsigned y)
{
    const struct workload *workload = results->workload;
    struct bar bars[MAX_ENTRANTS] = {0};
    unsigned count = 0;
    double longest = 0;
    for (unsigned i = 0; i < results->count; i++) {
        if (results->lines[i].is_baseline)
            continue;
        bars[count] = bar_of(workload, &results->lines[i]);
        longest = fmax(longest, bars[count++].summary.median);
    }
    fprintf(out, "<g transform='translate(%u %u)'>\n<text class='title' y='13'>%s</text>\n", x, y,
            workload->title);
    fprintf(out, "<text class='note' y='31'>%s; %s is better</text>\n",
            is_inverted(workload) ? "deliveries a CPU-second" : workload->charted,
            more_is_better(bars[0].summary.unit) ? "more" : "less");
    for (unsigned i = 0; i < count; i++)
        write_bar(out, &bars[i], longest, HEADING_HEIGHT + i * BAR_PITCH);
    fputs("</g>\n", out);
    return HEADING_HEIGHT + count * BAR_PITCH;
}

/* Returns where the panels end, or 0 if there are none. */
static unsigned write_panels(FILE *out, const struct results *all, unsigned count)
{
    unsigned panels = 0, top = MARGIN, bottom = 0;
    for (const struct results *results = all; results < all + count; results++) {
        if (results->workload->charted == NULL)
            continue;
        unsigned column = panels++ % COLUMNS;
        if (column == 0 && bottom > 0)
            top = bottom + PANEL_GAP;
        unsigned end = top + write_panel(out, results, MARGIN + column * PANEL_WIDTH, top);
        bottom = end > bottom ? end : bottom;
    }
    return bottom;
}

static void write_svg(const char *path, const char *panels, unsigned bottom, const char *caption)
{
    FILE *out = svg_open(path, "crier beside other brokers", WIDTH,
                         bottom + CAPTION_HEIGHT + BAR_PITCH + MARGIN);
    fputs(panels, out);
    fprintf(out,
            "<text class='note' x='%d' y='%u'>One core for each broker; %d-byte payloads unless "
            "stated. The relay only copies bytes, to show what the kernel costs.</text>\n"
            "<text class='note' x='%d' y='%u'><![CDATA[%s]]></text>\n",
            MARGIN, bottom + CAPTION_HEIGHT, SMALL_PAYLOAD, MARGIN,
            bottom + CAPTION_HEIGHT + BAR_PITCH, caption);
    svg_close(out, path);
}

bool chart_write(const char *path, const struct results *all, unsigned count, const char *caption)
{
    char *panels;
    size_t size;
    FILE *memory = open_memstream(&panels, &size);
    unsigned bottom = memory != NULL ? write_panels(memory, all, count) : 0;
    if (memory == NULL || fclose(memory) != 0)
        err(2, "%s", path);
    if (bottom > 0)
        write_svg(path, panels, bottom, caption);
    free(panels);
    return bottom > 0;
}
