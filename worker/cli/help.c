#include "worker/cli/help.h"

#include "worker/base/output.h"
#include "worker/cli/arguments.h"
#include "worker/config/config.h"
#include "worker/config/value.h"
#include "worker/display/prose.h"

enum { COMMAND_COLUMN = 12, FLAG_COLUMN = 30, SETTING_INDENT = 6 };

static void append_examples(buffer *out, const char *examples) {
    buffer_print(out, "\nExamples:\n");
    for (const char *line = examples; *line;) {
        const int length = (int)strcspn(line, "\n");
        buffer_printf(out, "  %.*s\n", length, line);
        line += length + (line[length] == '\n');
    }
}

bool help_program(const command *const *commands, int descriptor, failure *error) {
    buffer out = {0};
    buffer_print(&out, "headtail finds nested named entities in Kafka streams and in files.\n\n"
                       "Usage: headtail COMMAND [OPTION]...\n\nCommands:\n");
    for (; *commands; commands++) {
        prose_item(&out, (*commands)->name, COMMAND_COLUMN, (*commands)->summary);
    }
    append_examples(&out, "headtail demo\n"
                          "echo 'The IL-2 receptor alpha gene is induced in T cells.' | headtail tag\n"
                          "headtail run -m news --set kafka.brokers=kafka:9092 --set input.topics=articles");
    buffer_print(&out, "\nMore:\n");
    prose_item(&out, "headtail COMMAND --help", FLAG_COLUMN, "A command's options, with examples");
    prose_item(&out, "headtail help settings", FLAG_COLUMN, "Every key of the configuration");
    prose_item(&out, "headtail --version", FLAG_COLUMN, "The version, libraries and back ends");
    const bool ok = output_write(descriptor, &out, error);
    buffer_free(&out);
    return ok;
}

static void append_flags(buffer *out, const command_flag *flags) {
    buffer term = {0};
    for (const command_flag *flag = flags; flag && flag->name; flag++) {
        buffer_clear(&term);
        if (flag->letter) {
            buffer_printf(&term, "-%c, ", flag->letter);
        }
        buffer_printf(&term, "%s--%s%s%s", flag->letter ? "" : "    ", flag->name, flag->value ? " " : "",
                      flag->value ? flag->value : "");
        prose_item(out, buffer_text(&term), FLAG_COLUMN, flag->help);
    }
    buffer_free(&term);
}

bool help_command(const command *topic, failure *error) {
    buffer out = {0};
    buffer_printf(&out, "Usage: headtail %s [OPTION]...%s%s\n\n", topic->name, topic->operands ? " " : "",
                  topic->operands ? topic->operands : "");
    prose_wrap(&out, 0, topic->description);
    buffer_print(&out, "\nOptions:\n");
    append_flags(&out, topic->flags);
    append_flags(&out, common_flags);
    if (topic->model_options) {
        buffer_print(&out, "\nModel options:\n");
        append_flags(&out, model_flags);
    }
    append_examples(&out, topic->examples);
    return output_finish(&out, error);
}

static const char *default_of(const option *row) {
    if (row->fallback) {
        return row->fallback;
    }
    switch (row->type) {
    case OPTION_STRING:
    case OPTION_LIST:
        return "";
    case OPTION_CHOICE:
        return row->choices[0];
    case OPTION_BOOL:
        return "false";
    default:
        return "0";
    }
}

static void append_setting_text(buffer *out, const option *row, const char *takes) {
    buffer_printf(out, "  %s=%s  (%s)\n%*s", row->key, default_of(row), takes, SETTING_INDENT, "");
    prose_wrap(out, SETTING_INDENT, row->help);
}

static void append_setting_row(buffer *out, const option *row, const char *takes) {
    const char *fallback = default_of(row), *quote = *fallback ? "`" : "";
    buffer_printf(out, "| `%s` | %s%s%s | %s | ", row->key, quote, fallback, quote, takes);
    for (const char *letter = row->help; *letter; letter++) {
        buffer_print(out, *letter == '|' ? "\\" : "");
        buffer_put(out, *letter);
    }
    buffer_print(out, " |\n");
}

/* Whether two keys have the same section. A section's keys may come from several modules' tables. */
static bool same_section(const option *a, const option *b) {
    return strncmp(a->key, b->key, strcspn(a->key, ".") + 1) == 0;
}

static void append_section(buffer *out, const configuration *config, const option *first, bool markdown) {
    const int length = (int)strcspn(first->key, ".");
    if (markdown) {
        buffer_printf(out, "\n### %.*s\n\n| key | default | takes | meaning |\n|---|---|---|---|\n", length,
                      first->key);
    } else {
        buffer_printf(out, "\n%.*s\n", length, first->key);
    }
    buffer takes = {0};
    const option *row;
    for (size_t i = 0; (row = config_option_at(config, i)); i++) {
        if (same_section(first, row)) {
            buffer_clear(&takes);
            value_describe(row, &takes);
            buffer_print(&takes, row->secret ? "; never shown" : "");
            if (markdown) {
                append_setting_row(out, row, buffer_text(&takes));
            } else {
                append_setting_text(out, row, buffer_text(&takes));
            }
        }
    }
    buffer_free(&takes);
}

bool help_settings(const configuration *config, bool markdown, failure *error) {
    buffer out = {0};
    if (!markdown) {
        prose_wrap(&out, 0,
                   "Every key, with its default. A flag (--set input.topics=a,b) beats the environment "
                   "(HEADTAIL_INPUT_TOPICS=a,b), which beats the file that -c names "
                   "(input = { topics = [ \"a\", \"b\" ]; };).");
    }
    const option *row;
    for (size_t i = 0; (row = config_option_at(config, i)); i++) {
        size_t first = 0;
        while (!same_section(row, config_option_at(config, first))) {
            first++;
        }
        if (first == i) {
            append_section(&out, config, row, markdown);
        }
    }
    return output_finish(&out, error);
}
