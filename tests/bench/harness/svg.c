/*
 * svg.c - the frame that the pictures share.
 */
#include "tests/bench/harness/svg.h"

#include <err.h>

static const char style[] =
    "svg{font:12px -apple-system,'Segoe UI',Helvetica,Arial,'Liberation Sans',sans-serif}\n"
    "text{fill:#1f2328}.title{font-size:13px}.title,text.ours{font-weight:bold}\n"
    ".note,text.limit{fill:#59636e}.card{fill:#fff;stroke:#d1d9e0}\n"
    ".ours{color:#d9480f}.peer{color:#8c959f}rect.ours,rect.peer,circle{fill:currentColor}\n"
    "path{fill:none;stroke:currentColor;stroke-width:1.75}.grid{color:#d1d9e0;stroke-width:1}\n"
    ".bound{color:#59636e;stroke-width:1}rect.limit{fill:none;stroke:#8c959f}\n"
    "@media(prefers-color-scheme:dark){text{fill:#f0f6fc}.note,text.limit{fill:#9198a1}\n"
    ".card{fill:#0d1117;stroke:#3d444d}.ours{color:#ff8a4c}.peer{color:#7d8590}\n"
    ".grid{color:#3d444d}.bound{color:#9198a1}}\n";

FILE *svg_open(const char *path, const char *title, unsigned width, unsigned height)
{
    FILE *out = fopen(path, "w");
    if (out == NULL)
        err(2, "%s", path);
    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%u' height='%u' viewBox='0 0 %u %u'>\n"
            "<title>%s</title>\n<style>\n%s</style>\n"
            "<rect class='card' x='.5' y='.5' width='%u' height='%u' rx='8'/>\n",
            width, height, width, height, title, style, width - 1, height - 1);
    return out;
}

void svg_close(FILE *out, const char *path)
{
    fputs("</svg>\n", out);
    if (fclose(out) != 0)
        err(2, "%s", path);
}

const char *svg_class_of(const struct broker *broker)
{
    static const char *const classes[] = {
        [BROKER_OURS] = "ours", [BROKER_PEER] = "peer", [BROKER_LIMIT] = "limit"};
    return classes[broker->kind];
}
