# SPDX-License-Identifier: BSD-2-Clause
# Prometheus rules for `waitscope export`. They work by cgroup and by container alike.
groups:
  - name: waitscope-queries
    rules:
      - record: waitscope:delay_seconds:p99_5m
        expr: histogram_quantile(0.99, rate(waitscope_delay_seconds_bucket[5m]))

      # In CPUs. Shares are of this, so that idle threads do not dilute them.
      - record: waitscope:wanted_cpus:rate5m
        expr: >
          sum without (state)
          (rate(waitscope_state_seconds_total{state=~"running|queued|throttled"}[5m]))

      - record: waitscope:queued:ratio_rate5m
        expr: >
          sum without (state) (rate(waitscope_state_seconds_total{state="queued"}[5m]))
          / (waitscope:wanted_cpus:rate5m > 0)

      - record: waitscope:throttled:ratio_rate5m
        expr: >
          sum without (state) (rate(waitscope_state_seconds_total{state="throttled"}[5m]))
          / (waitscope:wanted_cpus:rate5m > 0)

  - name: waitscope-alerts
    rules:
      - alert: ThrottledByCpuQuota
        expr: waitscope:throttled:ratio_rate5m > 0.25 and waitscope:wanted_cpus:rate5m > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ or $labels.container $labels.cgroup }} is throttled for
            {{ $value | humanizePercentage }} of the time that it wants to run.

      - alert: QueuedForCpu
        expr: waitscope:queued:ratio_rate5m > 0.25 and waitscope:wanted_cpus:rate5m > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ or $labels.container $labels.cgroup }} is queued for
            {{ $value | humanizePercentage }} of the time that it wants to run.

      - alert: SchedulingStall
        expr: waitscope_recent_max_delay_seconds > 1
        labels:
          severity: info
        annotations:
          summary: >-
            A task of {{ or $labels.container $labels.cgroup }} waited
            {{ $value | humanizeDuration }} for a CPU.

      - alert: WaitscopeLosesEvents
        expr: >
          sum by (job, instance) (rate(waitscope_lost_events_total[5m]))
          > 0.01 * sum by (job, instance) (rate(waitscope_switches_total[5m]))
        for: 15m
        labels:
          severity: info
        annotations:
          summary: waitscope on {{ $labels.instance }} loses over 1% of the switches.

      - alert: WaitscopeOutOfRows
        expr: waitscope_folded_rows > 0
        for: 15m
        labels:
          severity: info
        annotations:
          summary: waitscope on {{ $labels.instance }} needs a higher --max-rows.
