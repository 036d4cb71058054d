/* A scoreboard for people, for programs, and as a picture. */
#ifndef WORKER_EVAL_REPORT_H
#define WORKER_EVAL_REPORT_H

#include "worker/base/buffer.h"
#include "worker/eval/scoreboard.h"

typedef struct {
    const char *model, *decoder, *arithmetic, *gold;
    bool linked;
    bool gold_mentions; /* The model did not run, so there is no decoder and no arithmetic. */
} report_subject;

void report_text(buffer *out, const scoreboard *board, report_subject subject);
void report_json(buffer *out, const scoreboard *board, report_subject subject);

/* The threshold sweep, as SVG. */
void report_plot(buffer *out, const scoreboard *board, report_subject subject);

#endif
