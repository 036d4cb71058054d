#include <math.h>

#include "worker/display/html.h"
#include "worker/eval/report.h"

enum { WIDTH = 720, HEIGHT = 420, LEFT = 56, RIGHT = 696, TOP = 76, BOTTOM = 364, GRID = 10, LEGEND_STEP = 104 };

static const struct {
    const char *name, *colour, *dashes;
    double (*value)(tally counts);
} LINES[] = {{"precision", "#2f6fd0", "7 4", tally_precision},
             {"recall", "#d9730d", "2 4", tally_recall},
             {"F1", "#1c2128", "none", tally_f1}};
enum { LINE_COUNT = sizeof LINES / sizeof *LINES };

typedef struct {
    const score_table *sweep;
    double low, high; /* Of the vertical axis, in percent. */
} chart;

static double x_of(double threshold) {
    return LEFT + threshold * (RIGHT - LEFT);
}

static double y_of(const chart *plot, double percent) {
    return BOTTOM - (percent - plot->low) / (plot->high - plot->low) * (BOTTOM - TOP);
}

static double threshold_at(size_t row) {
    return (double)(row + 1) * SWEEP_STEP;
}

/* Where nothing was predicted there is no precision to draw. */
static size_t rows_drawn(const score_table *sweep) {
    size_t count = 0;
    while (count < sweep->count && sweep->items[count].counts.predicted) {
        count++;
    }
    return count;
}

static chart fit(const score_table *sweep) {
    chart plot = {sweep, 100 - GRID, GRID};
    for (size_t row = 0; row < rows_drawn(sweep); row++) {
        for (int line = 0; line < LINE_COUNT; line++) {
            const double value = LINES[line].value(sweep->items[row].counts);
            plot.low = fmin(plot.low, floor(value / GRID) * GRID);
            plot.high = fmax(plot.high, ceil(value / GRID) * GRID);
        }
    }
    return plot.low < plot.high ? plot : (chart){sweep, 0, 100};
}

static void draw_axes(buffer *out, const chart *plot) {
    for (int percent = (int)plot->low; percent <= plot->high; percent += GRID) {
        const double y = y_of(plot, percent);
        buffer_printf(out, "<path d=\"M%d %.1fH%d\" stroke=\"#dde1e6\"/>", LEFT, y, RIGHT);
        buffer_printf(out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%d%%</text>\n", LEFT - 8, y + 4, percent);
    }
    for (int tenth = 0; tenth <= 10; tenth++) {
        buffer_printf(out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%.1f</text>\n", x_of(tenth / 10.0),
                      BOTTOM + 20, tenth / 10.0);
    }
    buffer_printf(out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">threshold</text>\n", x_of(0.5), BOTTOM + 42);
}

static void draw_line(buffer *out, const chart *plot, int line) {
    const int legend = LEFT + line * LEGEND_STEP;
    buffer_printf(out, "<text x=\"%d\" y=\"56\">%s</text>\n", legend + 34, LINES[line].name);
    buffer_printf(out, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"2.2\" stroke-dasharray=\"%s\" d=\"M%d 52h28",
                  LINES[line].colour, LINES[line].dashes, legend);
    for (size_t row = 0; row < rows_drawn(plot->sweep); row++) {
        buffer_printf(out, "%c%.1f %.1f", row ? 'L' : 'M', x_of(threshold_at(row)),
                      y_of(plot, LINES[line].value(plot->sweep->items[row].counts)));
    }
    buffer_print(out, "\"/>\n");
}

static void mark_best(buffer *out, const chart *plot) {
    const score_row *rows = plot->sweep->items;
    size_t best = 0;
    for (size_t row = 0; row < rows_drawn(plot->sweep); row++) {
        best = tally_f1(rows[row].counts) > tally_f1(rows[best].counts) ? row : best;
    }
    const double f1 = tally_f1(rows[best].counts);
    buffer_printf(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"4.5\" fill=\"#1c2128\"/>", x_of(threshold_at(best)),
                  y_of(plot, f1));
    buffer_printf(out, "<text x=\"%d\" y=\"56\" text-anchor=\"end\">highest F1: %.1f, at %s</text>\n", RIGHT, f1,
                  rows[best].name);
}

void report_plot(buffer *out, const scoreboard *board, report_subject subject) {
    const chart plot = fit(&board->tables[TABLE_THRESHOLDS]);
    buffer_printf(out,
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" font-family=\"sans-serif\" "
                  "font-size=\"13\" fill=\"#57606a\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
                  "<text x=\"%d\" y=\"28\" font-size=\"15\" font-weight=\"bold\" fill=\"#1c2128\">",
                  WIDTH, HEIGHT, LEFT);
    const char *slash = strrchr(subject.gold, '/'), *file = slash ? slash + 1 : subject.gold;
    html_escape(out, subject.model, strlen(subject.model));
    buffer_printf(out, " (%s) on ", subject.decoder);
    html_escape(out, file, strlen(file));
    buffer_print(out, "</text>\n");
    draw_axes(out, &plot);
    for (int line = 0; line < LINE_COUNT; line++) {
        draw_line(out, &plot, line);
    }
    if (rows_drawn(plot.sweep)) {
        mark_best(out, &plot);
    }
    buffer_print(out, "</svg>\n");
}
