#include "worker/display/html.h"

#include <ctype.h>
#include <stdlib.h>

#include "worker/base/sanitize.h"
#include "worker/display/prose.h"

/* Browsers flatten a tree that is some hundreds deep. No reader can follow even this many levels. */
enum { MAX_OPEN = 64 };
/* An entity this short is not broken over two lines. */
enum { UNBROKEN_BYTES = 16 };

static const char STYLE[] = {
#include "page.css.inc"
    0};

/* Neighbouring hues differ most. With more types than hues, they repeat with a small shift. */
static const int HUES[] = {212, 28, 140, 292, 356, 180, 52, 255, 88, 325};

struct html_page {
    const ht_model_info *info;
    const ht_result *result; /* That is being drawn. Its entities are marked in their order. */
    size_t next_entity;
    size_t records, rejected, entities, nested;
    size_t counts[]; /* By type. */
};

void html_escape(buffer *out, const char *text, size_t length) {
    static const char special[] = "<>&\"'\n\t\r";
    static const char *const forms[] = {"&lt;", "&gt;", "&amp;", "&quot;", "&#39;", "\n", "\t", " "};
    for (size_t at = 0; at < length;) {
        const char *known = memchr(special, text[at], sizeof special - 1);
        const glyph next = sanitized_glyph(text + at, length - at);
        buffer_print(out, known ? forms[known - special] : next.form);
        at += next.bytes;
    }
}

static void append_text(buffer *out, const char *text) {
    html_escape(out, text, strlen(text));
}

static void append_type_style(buffer *out, size_t type) {
    const size_t hues = sizeof HUES / sizeof *HUES;
    buffer_printf(out, ".t%zu { --hue: %zu }\n", type, HUES[type % hues] + type / hues * 17);
    buffer_printf(out, "body:has(#t%zu:not(:checked)) mark.t%zu { all: unset }\n", type, type);
    buffer_printf(out, "body:has(#t%zu:not(:checked)) mark.t%zu::after { content: none }\n", type, type);
}

html_page *html_page_new(buffer *out, const char *model, const ht_model_info *info) {
    html_page *page = calloc(1, sizeof *page + (info->type_count + 1) * sizeof *page->counts);
    if (!page) {
        return NULL;
    }
    page->info = info;
    buffer_print(out, "<!DOCTYPE html>\n<html>\n<head>\n<meta charset=\"utf-8\">\n"
                      "<meta http-equiv=\"Content-Security-Policy\" "
                      "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                      "<title>Named entities</title>\n<style>\n");
    buffer_print(out, STYLE);
    /* One more, for the types of a watch list that the model lacks. */
    for (size_t type = 0; type <= info->type_count; type++) {
        append_type_style(out, type);
    }
    buffer_print(out, "</style>\n</head>\n<body>\n<header><h1>Named entities</h1><p>Found by headtail with ");
    append_text(out, model);
    buffer_print(out, ". Point at an entity to see its score.</p></header>\n<main>\n");
    return page;
}

void html_page_free(html_page *page) {
    free(page);
}

static void append_heading(buffer *out, int level, ht_string text) {
    if (text.length) {
        buffer_printf(out, "<h%d>", level);
        html_escape(out, text.data, text.length);
        buffer_printf(out, "</h%d>", level);
    }
}

/* How many levels lie within each entity. Equal spans are drawn one inside the other. Returns the most. */
static int measure_heights(const ht_entity *entities, size_t count, int *heights) {
    size_t open[MAX_OPEN], depth = 0;
    int most = 0;
    for (size_t i = 0; i < count; i++) {
        while (depth && entities[open[depth - 1]].byte_end <= entities[i].byte_start) {
            depth--;
        }
        for (size_t level = 0; level < depth; level++) {
            const int height = (int)(depth - level);
            heights[open[level]] = height > heights[open[level]] ? height : heights[open[level]];
            most = height > most ? height : most;
        }
        if (depth < MAX_OPEN) {
            open[depth++] = i;
        }
    }
    return most;
}

static void append_concept(buffer *out, const ht_concept *concept) {
    if (!concept || concept->id_count == 0) {
        return;
    }
    buffer_print(out, " data-ids=\"");
    for (size_t i = 0; i < concept->id_count; i++) {
        buffer_append(out, " ", i > 0);
        append_text(out, concept->ids[i]);
    }
    buffer_print(out, "\" data-concept=\"");
    html_escape(out, concept->name.data, concept->name.length);
    buffer_print(out, concept->watched ? "\" data-watched" : "\"");
}

static void open_mark(html_page *page, buffer *out, const ht_entity *entity, int height) {
    size_t type = 0;
    while (type < page->info->type_count && strcmp(page->info->types[type], entity->type) != 0) {
        type++;
    }
    page->counts[type]++;
    page->entities++;
    page->nested += entity->parent >= 0;
    buffer_printf(out, "<mark class=\"t%zu%s\" data-type=\"", type,
                  entity->name.length <= UNBROKEN_BYTES ? " short" : "");
    append_text(out, entity->type);
    buffer_printf(out, "\" data-score=\"%.2f\"", entity->score);
    append_concept(out, ht_result_concept(page->result, ht_result_entity_concept(page->result, page->next_entity++)));
    if (height) {
        buffer_printf(out, " style=\"--height:%d\"", height);
    }
    buffer_put(out, '>');
}

static void advance(buffer *out, ht_string text, size_t *at, size_t to) {
    if (to > *at) {
        html_escape(out, text.data + *at, to - *at);
        *at = to;
    }
}

static void draw_paragraph(html_page *page, buffer *out, ht_string text, const ht_entity *entities, size_t count) {
    int *heights = calloc(count + 1, sizeof *heights);
    if (!heights) {
        out->failed = true;
        return;
    }
    buffer_printf(out, "<p dir=\"auto\" style=\"--levels:%d\">", measure_heights(entities, count, heights));
    size_t ends[MAX_OPEN + 1], depth = 0, at = 0;
    for (size_t i = 0; i <= count; i++) {
        const size_t start = i < count ? entities[i].byte_start : text.length;
        while (depth && (ends[depth - 1] <= start || depth > MAX_OPEN)) {
            depth--;
            advance(out, text, &at, ends[depth] < start ? ends[depth] : start);
            buffer_print(out, "</mark>");
        }
        advance(out, text, &at, start);
        if (i < count) {
            open_mark(page, out, &entities[i], heights[i]);
            ends[depth++] = entities[i].byte_end;
        }
    }
    buffer_print(out, "</p>");
    free(heights);
}

/* Draws each block of marked-up text as a paragraph. The entities count bytes of `text`, and are changed. */
static void draw_blocks(html_page *page, buffer *out, ht_string text, ht_entity *entities, size_t count) {
    size_t next = 0;
    for (size_t start = 0; start < text.length; start++) {
        if (isspace((unsigned char)text.data[start])) {
            continue;
        }
        const char *blank_line = memmem(text.data + start, text.length - start, "\n\n", 2);
        const size_t end = blank_line ? (size_t)(blank_line - text.data) : text.length;
        const size_t first = next;
        for (; next < count && entities[next].byte_start < end; next++) {
            entities[next].byte_start -= (uint32_t)start;
            entities[next].byte_end -= (uint32_t)start;
        }
        draw_paragraph(page, out, (ht_string){text.data + start, end - start}, entities + first, next - first);
        start = end;
    }
}

/* The field has `count` of the result's entities, from `first` on. */
static void draw_field(html_page *page, buffer *out, const ht_result *result, size_t field, size_t first,
                       size_t count) {
    const ht_string plain = ht_result_plain_text(result, field);
    if (!plain.data) {
        draw_paragraph(page, out, result->fields[field], count ? &result->entities[first] : NULL, count);
        return;
    }
    ht_entity *entities = calloc(count + 1, sizeof *entities);
    if (!entities) {
        out->failed = true;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        entities[i] = result->entities[first + i];
        entities[i].byte_start = (uint32_t)ht_result_plain_offset(result, field, entities[i].byte_start);
        entities[i].byte_end = (uint32_t)ht_result_plain_offset(result, field, entities[i].byte_end);
    }
    draw_blocks(page, out, plain, entities, count);
    free(entities);
}

void html_draw(html_page *page, buffer *out, ht_string title, const ht_string *names, const ht_result *result) {
    page->records++;
    page->result = result;
    buffer_print(out, "<article>");
    append_heading(out, 2, title);
    for (size_t field = 0, first = 0; field < result->field_count; field++) {
        size_t count = 0;
        while (first + count < result->entity_count && result->entities[first + count].field == field) {
            count++;
        }
        if (result->field_count > 1) {
            append_heading(out, 3, names[field]);
        }
        page->next_entity = first;
        draw_field(page, out, result, field, first, count);
        first += count;
    }
    buffer_print(out, "</article>\n");
}

void html_draw_error(html_page *page, buffer *out, ht_string title, const char *message) {
    page->rejected++;
    buffer_print(out, "<article class=\"error\">");
    append_heading(out, 2, title);
    buffer_print(out, "<p>");
    append_text(out, message);
    buffer_print(out, "</p></article>\n");
}

void html_finish(const html_page *page, buffer *out) {
    buffer_print(out, "</main>\n<nav aria-label=\"Legend\">\n");
    for (size_t type = 0; type < page->info->type_count; type++) {
        buffer_printf(out, "<label class=\"t%zu\"><input type=\"checkbox\" id=\"t%zu\" checked>", type, type);
        append_text(out, page->info->types[type]);
        buffer_printf(out, "<small>%s</small></label>\n", prose_number(page->counts[type]).text);
    }
    buffer_printf(out, "<p>%s record%s, %s entit%s, %s inside another", prose_number(page->records).text,
                  prose_plural(page->records), prose_number(page->entities).text, page->entities == 1 ? "y" : "ies",
                  prose_number(page->nested).text);
    if (page->rejected) {
        buffer_printf(out, "; %s rejected", prose_number(page->rejected).text);
    }
    buffer_print(out, "</p>\n</nav>\n</body>\n</html>\n");
}
