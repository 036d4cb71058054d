# For workers that are scraped as the job "headtail".
groups:
  - name: headtail
    rules:
      - alert: HeadtailAbsent
        expr: absent(up{job="headtail"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker is running. Records wait on their topic until its retention ends.

      - alert: HeadtailStuck
        expr: headtail_healthy == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} holds records and finishes none. Restart it; nothing is lost."

      - alert: HeadtailDependencyDown
        expr: headtail_dependency_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is waiting for the {{ $labels.dependency }}. Its log says why."

      - alert: HeadtailFallingBehind
        expr: >-
          sum by (topic) (headtail_partition_lag) > 10000
          and sum by (topic) (headtail_partition_lag) > sum by (topic) (headtail_partition_lag offset 10m)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The backlog on {{ $labels.topic }} keeps growing. Add workers, up to one for each partition."

      - alert: HeadtailDeadLetters
        expr: >-
          sum by (code) (rate(headtail_dead_letters_total[10m]))
          > 0.01 * scalar(sum(rate(headtail_records_total[10m])))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 1% of records become dead letters with the code {{ $labels.code }}."

      - alert: HeadtailCommitsFail
        expr: rate(headtail_commits_total{outcome="failed"}[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot commit, so a restart would do its work again."

      - alert: HeadtailNanBatches
        expr: rate(headtail_nan_batches_total[10m]) > 0.001 * rate(headtail_batches_total[10m])
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps running batches again after a NaN, which is slow. Check its GPU."

      # The second part is for a worker that finds the loss as it starts, before its first scrape.
      - alert: HeadtailRecordsExpired
        expr: >-
          increase(headtail_records_expired_total[1h]) > 0
          or (headtail_records_expired_total > 0 unless headtail_records_expired_total offset 1h)
        labels: {severity: critical}
        annotations:
          summary: "Records were deleted before {{ $labels.instance }} read them. Raise the retention, or add workers."

      - alert: HeadtailPartitionBlocked
        expr: headtail_blocked_partitions > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read a batch, so its partition stands still. Its log has the offset."

      - alert: HeadtailInputReplaced
        expr: increase(headtail_partition_rewinds_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} reads a partition again, because its log was replaced or truncated."

      - alert: HeadtailWatchListStale
        expr: headtail_watch_list_stale == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot read its watch list, and still uses an older one. Its log says why."

      - alert: HeadtailUnmatchedTombstones
        expr: increase(headtail_unmatched_tombstones_total[1h]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Tombstones do not have their results' keys, so they delete nothing. Check output.key."
