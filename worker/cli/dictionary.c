/* headtail dictionary: builds an index, and shows what a name links to. */
#include <sys/stat.h>

#include "worker/base/json.h"
#include "worker/base/output.h"
#include "worker/base/sanitize.h"
#include "worker/cli/command.h"
#include "worker/display/prose.h"
#include "worker/linking/linking.h"
#include "worker/models/catalog.h"
#include "worker/tagging/model_settings.h"

/* Keeps `-o names.csv` from replacing a source. */
static bool is_one_of(const char *path, char *const *others, size_t count) {
    struct stat own, other;
    if (stat(path, &own) != 0) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (stat(others[i], &other) == 0 && own.st_dev == other.st_dev && own.st_ino == other.st_ino) {
            return true;
        }
    }
    return false;
}

static bool build(const invocation *call, failure *error) {
    const char *output = invocation_flag(call, "output");
    char *const *files = call->operands + 1;
    const size_t count = (size_t)call->operand_count - 1;
    if (!output) {
        return fail_usage(error, "dictionary build needs -o INDEX");
    }
    if (is_one_of(output, files, count)) {
        return fail_usage(error, "%s is one of the sources; write the index to another file", output);
    }
    struct stat status;
    if (stat(output, &status) == 0 && !S_ISREG(status.st_mode)) {
        return fail_usage(error, "%s is not a regular file, and the index would replace it", output);
    }
    const ht_dictionary_options options = {.size = sizeof options, .type = invocation_flag(call, "type")};
    ht_error cause;
    ht_dictionary *dictionary = ht_dictionary_open((const char *const *)files, count, &options, &cause);
    if (!dictionary) {
        return fail_engine(error, &cause);
    }
    const bool saved = ht_dictionary_save(dictionary, output, &cause);
    const ht_dictionary_info info = *ht_dictionary_describe(dictionary);
    ht_dictionary_free(dictionary);
    if (!saved) {
        return fail_engine(error, &cause);
    }
    log_info(call->log, "wrote %s: %s entr%s with %s name%s", output, prose_number((double)info.entries).text,
             info.entries == 1 ? "y" : "ies", prose_number((double)info.names).text, prose_plural((double)info.names));
    return true;
}

static void print_safely(buffer *out, const char *before, const char *text) {
    buffer_print(out, before);
    sanitized_append(out, text, strlen(text));
}

static void print_match(buffer *out, const ht_match *match) {
    print_safely(out, match->chosen ? "* " : "  ", match->id);
    print_safely(out, "  ", match->name);
    print_safely(out, " (", match->type[0] ? match->type : "any type");
    buffer_printf(out, "%s)\n    %s", match->watched ? ", watched" : "", match->method);
    print_safely(out, ": \"", match->matched);
    buffer_printf(out, "\", score %.1f\n", match->score);
}

static void print_match_as_json(buffer *out, const ht_match *match) {
    buffer_take_json(out, json_pack("{ss ss ss ss ss sf sb sb}", "id", match->id, "name", match->name, "type",
                                    match->type, "matched", match->matched, "method", match->method, "score",
                                    (double)match->score, "chosen", match->chosen, "watched", match->watched));
    buffer_put(out, '\n');
}

static bool print_matches(const invocation *call, const ht_lookup *found, const char *name, failure *error) {
    buffer out = {0};
    bool linked = false;
    for (size_t i = 0; ht_lookup_match(found, i); i++) {
        const ht_match *match = ht_lookup_match(found, i);
        linked |= match->chosen;
        if (invocation_flag(call, "json")) {
            print_match_as_json(&out, match);
        } else {
            print_match(&out, match);
        }
    }
    if (!output_finish(&out, error)) {
        return false;
    }
    if (!linked) {
        return fail(error, "\"%s\" links to nothing: %s", sanitized_excerpt(name, strlen(name)).text,
                    ht_lookup_match(found, 0) ? "these fit it equally well" : "no name is near enough");
    }
    return true;
}

static bool look_up_in(const invocation *call, record_linker *linker, failure *error) {
    const char *name = call->operands[1];
    ht_error cause;
    ht_lookup *found = ht_linker_lookup(linker_acquire(linker), (ht_string){name, strlen(name)},
                                        invocation_flag(call, "type"), &cause);
    bool ok = false;
    if (found) {
        ok = print_matches(call, found, name, error);
    } else {
        fail_engine(error, &cause);
    }
    ht_lookup_free(found);
    linker_release(linker);
    return ok;
}

static bool look_up(const invocation *call, failure *error) {
    const record_settings *settings = config_settings(call->config, &record_options);
    const model_settings *model = config_settings(call->config, &model_options);
    if (call->operand_count != 2) {
        return fail_usage(error, "dictionary lookup takes one name; put quotes around one of several words");
    }
    if (settings->dictionaries.count + settings->watch.count == 0) {
        return fail_usage(error, "dictionary lookup needs a dictionary: give --dictionaries FILE,... or -c FILE");
    }
    catalog_entry entry;
    if (!catalog_open(model->name, CATALOG_DESCRIBE, &entry, call->log, error)) {
        return false;
    }
    record_linker *linker;
    bool ok = linker_start(&linker, settings, entry.model, call->log, error);
    if (ok) {
        ok = look_up_in(call, linker, error);
    }
    linker_stop(linker);
    ht_model_free(entry.model);
    return ok;
}

static bool run_dictionary(const invocation *call, failure *error) {
    const char *action = call->operands[0];
    if (strcmp(action, "build") == 0) {
        return build(call, error);
    }
    if (strcmp(action, "lookup") == 0) {
        return look_up(call, error);
    }
    return fail_usage(error, "dictionary takes build or lookup; not \"%s\"",
                      sanitized_excerpt(action, strlen(action)).text);
}

const command dictionary_command = {
    .name = "dictionary",
    .summary = "Build an index of dictionaries, or see what a name links to",
    .operands = "build FILE... | lookup NAME",
    .min_operands = 2,
    .max_operands = -1,
    .description =
        "`build` reads MeSH's XML, NCBI's gene_info, HGNC, NCBI Taxonomy's names.dmp, OBO, GeoNames, and CSV "
        "or JSON lines with id, name, type and synonyms, gzipped or not. It writes one index for "
        "link.dictionaries or link.watch, which opens at once and which workers share.\n\n"
        "`lookup` lists the entries that NAME may stand for, and why. A star marks those that it gets if its "
        "record says nothing more. If there is none, the exit status is 1.",
    .examples = "headtail dictionary build desc2026.gz Homo_sapiens.gene_info.gz -o bio.index\n"
                "headtail dictionary build doid.obo --type disease -o doid.index\n"
                "headtail dictionary lookup -d bio.index -m biomed-small 'kidney failure'",
    .flags =
        (const command_flag[]){
            {"output", 'o', "INDEX", NULL, "With build: the file to write"},
            {"type", 0, "TYPE", NULL, "With build: that of entries without one. With lookup: that of the name"},
            {"dictionaries", 'd', "FILE,...", "link.dictionaries", "With lookup: where to look"},
            {"model", 'm', "NAME|FOLDER", "model.name", "With lookup: the model whose learnt aliases count"},
            {"json", 0, NULL, NULL, "With lookup: print a JSON object for each entry"},
            {0},
        },
    .run = run_dictionary,
};
