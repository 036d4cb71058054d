/* Entities as one page that needs nothing else: no script, font or image. It is written a record at a time. */
#ifndef WORKER_DISPLAY_HTML_H
#define WORKER_DISPLAY_HTML_H

#include "worker/base/buffer.h"

typedef struct html_page html_page;

/* Writes the page's start. `model` is "NAME@HASH"; `info` must outlive the page. NULL: out of memory. */
html_page *html_page_new(buffer *out, const char *model, const ht_model_info *info);
void html_page_free(html_page *page);

/* `result` comes from the engine, and `names` has one for each of its fields. Markup is shown as its paragraphs. */
void html_draw(html_page *page, buffer *out, ht_string title, const ht_string *names, const ht_result *result);
void html_draw_error(html_page *page, buffer *out, ht_string title, const char *message);

/* Writes the legend, which is shown on top but has to wait for its counts, and the page's end. */
void html_finish(const html_page *page, buffer *out);

/* Text that stays text in an element or a quoted attribute, of HTML or SVG. */
void html_escape(buffer *out, const char *text, size_t length);

#endif
