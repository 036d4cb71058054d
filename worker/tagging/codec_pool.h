/* The threads between a client and the engine. Each runs a codec on the tasks that wait and the results that are ready.
 */
#ifndef WORKER_TAGGING_CODEC_POOL_H
#define WORKER_TAGGING_CODEC_POOL_H

#include "worker/base/waker.h"
#include "worker/tagging/codec.h"

typedef struct codec_pool codec_pool;

/* `on_done` is woken when tasks come back. It must outlive the pool, and the engine may have no other user. */
codec_pool *codec_pool_new(const codec_options *options, thread_waker *on_done, failure *error);

/* Stops the threads, and appends the tasks that were still inside to `unfinished`. It waits for the engine, so cancel
 * their lanes first. Accepts NULL. */
void codec_pool_free(codec_pool *pool, task_list *unfinished);

/* Takes the tasks over, and empties the list. Each comes back once, with its outcome, in any order. */
void codec_pool_submit(codec_pool *pool, task_list *tasks);

/* Appends the tasks that have come back. */
void codec_pool_poll(codec_pool *pool, task_list *done);

#endif
