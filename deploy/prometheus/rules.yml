# The alerts of `cutline alerts`, at its default settings: the last 30 minutes against the 24 hours before.
#
# Every server reports the whole installation, so series are merged with max, never with sum. The counters
# never reset, so a window is a subtraction. Unlike increase(), that counts the first jobs of a new series,
# and a new encoder policy starts new series.
groups:
  - name: cutline
    rules:
      - record: cutline:seconds_bucket:total
        labels: {measure: cancel}
        expr: max by (job, kind, stage, content_class, policy_version, le) (cutline_cancel_seconds_bucket)
      - record: cutline:seconds_bucket:total
        labels: {measure: stage}
        expr: |
          max by (job, kind, stage, content_class, policy_version, le) (
            cutline_stage_seconds_bucket{cut_short="no"})
      - record: cutline:seconds_bucket:total
        labels: {measure: queue}
        expr: |
          sum by (job, kind, le) (max by (job, kind, content_class, policy_version, le) (
            cutline_queue_seconds_bucket{priority="single"}))
      - record: cutline:seconds_bucket:total
        labels: {measure: remote}
        expr: |
          sum by (job, provider, length, format, le) (
            max by (job, provider, length, format, content_class, policy_version, le) (
              cutline_remote_seconds_bucket{result="succeeded"}))
      - record: cutline:seconds_bucket:window
        expr: |
          cutline:seconds_bucket:total
          - (last_over_time(cutline:seconds_bucket:total[1h] offset 30m) or 0 * cutline:seconds_bucket:total)
      - record: cutline:seconds_bucket:day
        expr: |
          cutline:seconds_bucket:total
          - (last_over_time(cutline:seconds_bucket:total[1h] offset 1470m) or 0 * cutline:seconds_bucket:total)
      - record: cutline:seconds_bucket:baseline
        expr: cutline:seconds_bucket:day - cutline:seconds_bucket:window
      - record: cutline:policy:newest
        expr: topk by (job) (1, max by (job, policy_version) (cutline_policy_first_seen_timestamp_seconds))
      - record: cutline:seconds_bucket:earlier_policies
        expr: |
          sum without (policy_version) (
            cutline:seconds_bucket:day{policy_version!~"|none"}
            unless on (job, policy_version) cutline:policy:newest)
      # What is usual: the 90th percentile of the series' own baseline or, for the newest policy, that of
      # the policies before it if it is lower. Either needs five jobs.
      - record: cutline:seconds:usual
        expr: |
          min without (source) (
            histogram_quantile(0.9, cutline:seconds_bucket:baseline)
              and ignoring (le) cutline:seconds_bucket:baseline{le="+Inf"} >= 5
            or label_replace(
              (histogram_quantile(0.9, cutline:seconds_bucket:earlier_policies)
                and ignoring (le) cutline:seconds_bucket:earlier_policies{le="+Inf"} >= 5)
              + on (job) group_left (policy_version) 0 * cutline:policy:newest,
              "source", "earlier_policies", "", ""))
      - record: cutline:seconds_over:window
        expr: |
          sum without (le) (cutline:seconds_bucket:window{le="+Inf"})
          - ignoring (le) group_right cutline:seconds_bucket:window

      - alert: CutlineCancelLatency
        expr: |
          histogram_quantile(0.75, cutline:seconds_bucket:window{measure="cancel"}) > 0.25
            > 2 * cutline:seconds:usual
          and ignoring (le) cutline:seconds_over:window{le="0.25"} >= 5
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: >-
            Cancels at stage {{ $labels.stage }}, in class {{ $labels.content_class }}, under policy
            {{ $labels.policy_version }}, have slowed to {{ $value | humanizeDuration }}.
      - alert: CutlineStageTime
        expr: |
          histogram_quantile(0.5, cutline:seconds_bucket:window{measure="stage"}) > 2.5
            > 2 * cutline:seconds:usual
          and ignoring (le) cutline:seconds_over:window{le="2.5"} >= 5
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: >-
            Stage {{ $labels.stage }}, in class {{ $labels.content_class }}, under policy
            {{ $labels.policy_version }}, has slowed to {{ $value | humanizeDuration }}.
      - alert: CutlineQueueDelay
        expr: |
          histogram_quantile(0.5, cutline:seconds_bucket:window{measure="queue"}) > 25
            > 2 * cutline:seconds:usual
          and ignoring (le) cutline:seconds_over:window{le="25.0"} >= 5
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Single {{ $labels.kind }} jobs now wait {{ $value | humanizeDuration }} for a worker.
      - alert: CutlineRemoteTime
        expr: |
          histogram_quantile(0.5, cutline:seconds_bucket:window{measure="remote"}) > 10
            > 2 * cutline:seconds:usual
          and ignoring (le) cutline:seconds_over:window{le="10.0"} >= 5
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: >-
            Clips from {{ $labels.provider }} (length {{ $labels.length }}, format {{ $labels.format }})
            have slowed to {{ $value | humanizeDuration }}.

      # Jobs that were cancelled on request count neither as errors nor as jobs.
      - record: cutline:jobs:total
        expr: |
          sum by (job, kind, result) (max by (job, kind, content_class, policy_version, result, reason, stage) (
            cutline_jobs_total{result!="cancelled"}))
      - record: cutline:jobs:total
        labels: {result: retried}
        expr: sum by (job, kind) (max by (job, kind, content_class, policy_version) (cutline_retried_jobs_total))
      - record: cutline:jobs:window
        expr: |
          cutline:jobs:total - (last_over_time(cutline:jobs:total[1h] offset 30m) or 0 * cutline:jobs:total)
      - record: cutline:jobs:baseline
        expr: |
          cutline:jobs:total - cutline:jobs:window
          - (last_over_time(cutline:jobs:total[1h] offset 1470m) or 0 * cutline:jobs:total)
      - record: cutline:all_jobs:window
        expr: sum without (result) (cutline:jobs:window{result!="retried"})
      - record: cutline:all_jobs:baseline
        expr: sum without (result) (cutline:jobs:baseline{result!="retried"}) > 0
      - record: cutline:share:window
        expr: cutline:jobs:window / ignoring (result) group_left cutline:all_jobs:window
      - record: cutline:share:baseline
        expr: cutline:jobs:baseline / ignoring (result) group_left cutline:all_jobs:baseline
      - record: cutline:share:both
        expr: |
          (cutline:jobs:window + cutline:jobs:baseline)
          / ignoring (result) group_left () (cutline:all_jobs:window + cutline:all_jobs:baseline)
      # Doubled (or halfway to all jobs), up ten points, and four standard errors above the baseline.
      - record: cutline:share:risen
        expr: |
          cutline:share:window >= cutline:share:baseline + 0.1
          and (cutline:share:window >= 2 * cutline:share:baseline
            or cutline:share:window >= (1 + cutline:share:baseline) / 2)
          and cutline:jobs:window >= 5
          and cutline:share:window - cutline:share:baseline >= 4 * sqrt(
            cutline:share:both * (1 - cutline:share:both)
            * ignoring (result) group_left () (1 / cutline:all_jobs:window + 1 / cutline:all_jobs:baseline))

      - alert: CutlineFailureRate
        expr: cutline:share:risen{result="failed"}
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.kind }} jobs fail."
      - alert: CutlineTimeoutRate
        expr: cutline:share:risen{result="timed_out"}
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.kind }} jobs time out."
      - alert: CutlineOverBudgetRate
        expr: cutline:share:risen{result="over_budget"}
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.kind }} jobs are stopped by a budget."
      - alert: CutlineRetryRate
        expr: cutline:share:risen{result="retried"}
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.kind }} jobs take more than one attempt."

      - alert: CutlineStuckCancels
        expr: max by (job, kind, stage, content_class, policy_version) (cutline_stuck_cancels) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} jobs do not stop, at stage {{ $labels.stage }}, in class {{ $labels.content_class }}."
      - alert: CutlineQueueStalled
        expr: max by (job, kind) (cutline_longest_wait_seconds) > 600
        labels: {severity: critical}
        annotations:
          summary: A {{ $labels.kind }} job has waited {{ $value | humanizeDuration }} for a worker.
      - alert: CutlineUnsweptObjects
        expr: max by (job) (cutline_unswept_executions) > 0
        labels: {severity: warning}
        annotations:
          summary: The temporary objects of {{ $value }} executions have not been swept.
      - alert: CutlineRemoteWork
        expr: |
          max by (job, alert) (cutline_open_alerts{alert=~"submit_outcome_unknown|cancel_unconfirmed|cancel_unsupported|late_result_unavailable|reconcile_gave_up|second_purchase"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} jobs have the alert {{ $labels.alert }}; `cutline alerts` says what to do."
      - alert: CutlineMetricsMissing
        expr: absent(cutline_unswept_executions)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Cutline server answers /metrics, so no other alert can fire.
