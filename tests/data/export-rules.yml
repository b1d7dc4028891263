# SPDX-License-Identifier: BSD-2-Clause
# For `promtool test rules`: a throttled container, a queued cgroup, and one too idle to matter.
rule_files:
  - ../../contrib/waitscope.rules.yml
group_eval_order: [waitscope-queries, waitscope-alerts]
tests:
  - interval: 1m
    input_series:
      - { series: 'waitscope_state_seconds_total{container="redis",state="running"}', values: 0+15x20 }
      - { series: 'waitscope_state_seconds_total{container="redis",state="throttled"}', values: 0+45x20 }
      - { series: 'waitscope_state_seconds_total{container="redis",state="sleeping"}', values: 0+6000x20 }
      - { series: 'waitscope_state_seconds_total{cgroup="/web",state="running"}', values: 0+30x20 }
      - { series: 'waitscope_state_seconds_total{cgroup="/web",state="queued"}', values: 0+30x20 }
      - { series: 'waitscope_state_seconds_total{cgroup="/cron",state="queued"}', values: 0+0.1x20 }
      - { series: 'waitscope_recent_max_delay_seconds{cgroup="/web"}', values: 2x20 }
      - { series: 'waitscope_delay_seconds_bucket{cgroup="/web",le="1"}', values: 0+99x20 }
      - { series: 'waitscope_delay_seconds_bucket{cgroup="/web",le="+Inf"}', values: 0+99x20 }
      - { series: 'waitscope_switches_total{instance="a",cgroup="/web"}', values: 0+99x20 }
      - { series: 'waitscope_lost_events_total{instance="a",cause="no_room"}', values: 0+5x20 }
      - { series: 'waitscope_folded_rows{instance="a"}', values: 3x20 }
    promql_expr_test:
      - expr: round(100 * waitscope:delay_seconds:p99_5m)
        eval_time: 20m
        exp_samples: [{ labels: '{cgroup="/web"}', value: 99 }]
    alert_rule_test:
      - alertname: ThrottledByCpuQuota
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, container: redis }
            exp_annotations:
              summary: redis is throttled for 75% of the time that it wants to run.
      - alertname: QueuedForCpu
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, cgroup: /web }
            exp_annotations:
              summary: /web is queued for 50% of the time that it wants to run.
      - alertname: SchedulingStall
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: info, cgroup: /web }
            exp_annotations: { summary: A task of /web waited 2s for a CPU. }
      - alertname: WaitscopeLosesEvents
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: info, instance: a }
            exp_annotations: { summary: waitscope on a loses over 1% of the switches. }
      - alertname: WaitscopeOutOfRows
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: info, instance: a }
            exp_annotations: { summary: waitscope on a needs a higher --max-rows. }
