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
