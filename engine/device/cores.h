/* How many cores this process may really use. */
#ifndef HT_ENGINE_DEVICE_CORES_H
#define HT_ENGINE_DEVICE_CORES_H

/* The lower of its affinity and its cgroups' quotas, and at least 1. */
int ht_usable_cores(void);

/* The tightest quota in whole cores, or INT_MAX. The arguments are /proc/self/cgroup and /sys/fs/cgroup. */
int ht_cgroup_cores(const char *membership, const char *mount);

#endif
