/* Picks from a value tree what the settings point at. The record reader's second half. */
#ifndef WORKER_RECORDS_PICKER_H
#define WORKER_RECORDS_PICKER_H

#include "worker/records/passthrough.h"
#include "worker/records/path_monitor.h"
#include "worker/records/selection.h"

/* Scratch space, which is emptied for each record. */
enum {
    PICKED_PARTS,  /* ht_string */
    PICKED_FIELDS, /* ht_string. Their bytes stand end to end in PICKED_FIELD_BYTES, which may move until all are there.
                    */
    PICKED_FIELD_BYTES,
    PICKED_COPIES, /* copied_field, likewise. */
    PICKED_COPY_BYTES,
    PICKED_MEMBERS,
    PICKED_ID,
    PICKED_MISSES, /* path_miss */
    PICKER_TRAIL,
    PICKER_SPARE,
    PICKER_BUFFERS
};

typedef struct {
    const record_settings *settings;
    record_selection selection;
    path_monitor *monitor; /* May be NULL. */
    buffer buffers[PICKER_BUFFERS];
    walk_scratch walks;

    /* Of the record in hand. */
    const value_node *root;
    const char *bytes; /* Its message, from which a fault's offset counts. */
    rejection *why;
    bool tokens; /* The parts are tokens. */
} field_picker;

/* Call picker_destroy either way. */
bool picker_init(field_picker *picker, const record_settings *settings, failure *error);
void picker_destroy(field_picker *picker);

/* Forgets the last record. Set `root` next. */
void picker_start(field_picker *picker, const char *bytes, rejection *why);
bool picker_out_of_memory(const field_picker *picker);

/* Each of these returns false, with the rejection filled, if the record is at fault. */

/* The tokens or the texts, as parts and fields. */
bool pick_text(field_picker *picker);

/* For a record that is only a string, whatever the paths are. */
bool pick_string(field_picker *picker, const value_node *member);

/* output.copy and output.merge. */
bool pick_copies(field_picker *picker);

/* Leaves the timestamp as it is if the record has no date. */
bool pick_timestamp(field_picker *picker, int64_t *timestamp);

/* The first value of the first of the paths that has one, or NULL. `count` says how many that path has. */
const value_node *pick_first(field_picker *picker, path_list alternatives, size_t *count, bool report_misses);

/* The value as an id. NULL data if it cannot be one. */
ht_string picker_render_id(field_picker *picker, const value_node *item);

bool picker_meets_all(field_picker *picker, path_list conditions);

/* Refuses a value that is or holds a string with a lone surrogate. */
bool picker_check_unicode(const field_picker *picker, const value_node *item, ht_string path);

/* A copy of what was picked. NULL: out of memory. */
record_passthrough *picker_passthrough(field_picker *picker, ht_string id, int64_t timestamp);

#endif
