/*
 * Threads that help one batch while their cores have nothing else to do.
 *
 * The leader, the batch's own thread, shares out each loop and works on it too. It waits only for tasks that a helper
 * has begun, never for a helper to arrive, so on a busy machine it simply does the work itself.
 * Helpers spin between the loops of a batch, and sleep between batches.
 */
#ifndef HT_KERNELS_CPU_TEAM_H
#define HT_KERNELS_CPU_TEAM_H

#include "kernels/backend.h"

typedef struct cpu_team cpu_team;

/* `member` is 0 for the leader. No two tasks run as the same member at once. */
typedef void (*cpu_task)(const void *context, int index, int member);

cpu_team *cpu_team_new(int cores, ht_fault *fault);
void cpu_team_free(cpu_team *team);
int cpu_team_members(const cpu_team *team);

/* Brackets every batch, so that helpers can leave its core to it. True if the caller now leads the team. */
bool cpu_team_begin(cpu_team *team, bool wants_help);
void cpu_team_end(cpu_team *team, bool leading);

/* For the leader: runs tasks 0 to count − 1. Each member starts with a run of neighbours, then takes from others. */
void cpu_team_share(cpu_team *team, int count, cpu_task task, const void *context);

#endif
