/* From a job's spans to the lists of its result, and what later steps, such as linking, may do to a result. */
#ifndef HT_ENGINE_SCHEDULE_RESULT_H
#define HT_ENGINE_SCHEDULE_RESULT_H

#include "engine/schedule/job.h"

/* Fills in the result, once nothing holds the job. */
void ht_result_finish(ht_job *job, const ht_plan *plan);

/* The record's text, as it was sent and as the model read it. The result's status must be HT_OK. */
const ht_document *ht_result_document(const ht_result *result);

/* Adds spans to a finished result and nests all its entities again, so indexes and pointers into them change. Of two
 * that cross, or that have the same bytes and type, the one with the higher score stays.
 * Each span needs `bytes` (from ht_document_source), `seen`, `type`, `score` and `field`. Its sentence is found here.
 * The type must outlive the result. False: out of memory, and the result is as it was. */
bool ht_result_add_spans(ht_result *result, const ht_span *added, size_t count);

#endif
