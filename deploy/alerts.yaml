# Prometheus alert rules for Bitween. They take its scrape job to be named bitween; tune the times to your orders.
groups:
  - name: bitween
    rules:
      - alert: BitweenNodeDown
        expr: up{job="bitween"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer"
      - alert: BitweenStoreDown
        expr: bitween_store_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot store messages, so they wait at the brokers"
          description: Look at the disk or the database. Nothing is lost while the brokers keep them.
      - alert: BitweenDataSourceInTrouble
        expr: min by (job, data_source) (sum without (state) (bitween_data_source_state{state=~"connected|paused"})) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The data source {{ $labels.data_source }} is not working"
          description: "bitween source status {{ $labels.data_source }}"
      - alert: BitweenDestinationDown
        expr: max by (job, subscription) (bitween_subscription_state{state="held"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The destination of {{ $labels.subscription }} is down, and its deliveries are held"
          description: "bitween subscription status {{ $labels.subscription }}"
      - alert: BitweenBacklogIsOld
        expr: >-
          max by (job, subscription) (bitween_backlog_age_seconds) > 900
          unless on (job, subscription) bitween_subscription_state{state="paused"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "A delivery of {{ $labels.subscription }} has been pending for {{ $value | humanizeDuration }}"
          description: "bitween exchange list --subscription {{ $labels.subscription }} --status pending; with --waiting, those behind another of their order key"
      - alert: BitweenNeedsAttention
        expr: max by (job) (bitween_needs_attention) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} messages failed for good, are invalid or are parked"
          description: bitween attention
      - alert: BitweenCommitsAreSlow
        expr: histogram_quantile(0.9, rate(bitween_commit_duration_seconds_bucket[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The store of {{ $labels.instance }} is slow"
