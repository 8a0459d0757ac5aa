# Semel's alerts. One job is one service: the gateways that share their keys. Jobs of one name are told apart by the labels
# namespace and cluster, where the series have them.
# critical: requests are failing or may run twice, so wake someone. warning: it can wait for the morning.
groups:
  - name: semel-keys
    rules:
      # Where a probe runs in the background, only the keys that it leaves behind wake anyone.
      - alert: SemelUnknownOutcomes
        expr: |
          sum by (cluster, namespace, job, route) (increase(semel_unknown_outcomes_total[10m])) >= 10
          unless on (cluster, namespace, job, route) semel_background_probe
        labels: { severity: critical }
        annotations:
          summary: "Route {{ $labels.route }} keeps losing responses, and nobody knows whether those requests ran."
          runbook: docs/runbook.md#semelunknownoutcomes

      # Every gateway counts the same store, hence max. This also sees the keys of a gateway that died.
      # A key is overdue once its probe has had its time, and at once if it has no background probe.
      - alert: SemelUnknownKeys
        expr: max by (cluster, namespace, job) (semel_unknown_keys_overdue or semel_unknown_keys) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "Unknown keys are waiting to be settled: {{ $value }}."
          runbook: docs/runbook.md#semelunknownkeys

      # In a large store these keys take a while to find, so they get no further minute.
      - alert: SemelClaimsAbandoned
        expr: |
          sum by (cluster, namespace, job, route) (increase(semel_abandoned_claims_total[5m])) > 0
          unless on (cluster, namespace, job, route) semel_background_probe
        labels: { severity: critical }
        annotations:
          summary: "A gateway died with requests of route {{ $labels.route }} in flight, and their keys are unknown."
          runbook: docs/runbook.md#semelclaimsabandoned

      - alert: SemelUnknownKeyExpired
        expr: sum by (cluster, namespace, job, route) (increase(semel_unknown_expired_total[1h])) > 0
        labels: { severity: critical }
        annotations:
          summary: "An unknown key of route {{ $labels.route }} expired unsettled, so its repeat will run."
          runbook: docs/runbook.md#semelunknownkeyexpired

      - alert: SemelLateOutcomes
        expr: sum by (cluster, namespace, job, route) (increase(semel_late_outcomes_total[1h])) > 0
        labels: { severity: critical }
        annotations:
          summary: "A key of route {{ $labels.route }} was settled before its real outcome arrived, so it may have run twice."
          runbook: docs/runbook.md#semellateoutcomes

      - alert: SemelUnguardedRequests
        expr: sum by (cluster, namespace, job, route) (increase(semel_unguarded_total[10m])) > 0
        labels: { severity: critical }
        annotations:
          summary: "Route {{ $labels.route }} forwarded keyed requests without the store, so repeats can run."
          runbook: docs/runbook.md#semelunguardedrequests

      - alert: SemelUnreadableRecords
        expr: sum by (cluster, namespace, job) (increase(semel_unreadable_records_total[10m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Some records cannot be read, so their keys are refused.
          runbook: docs/runbook.md#semelunreadablerecords

  - name: semel-store
    rules:
      - alert: SemelStoreDown
        expr: count by (cluster, namespace, job) (semel_store_up == 0)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "Gateways that cannot reach the store: {{ $value }}."
          runbook: docs/runbook.md#semelstoredown

      # With the default store.headroom, new keys are refused at 0.2.
      - alert: SemelStoreNearFull
        expr: min by (cluster, namespace, job) (semel_store_free_ratio) < 0.3
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Only {{ $value | humanizePercentage }} of the store is free."
          runbook: docs/runbook.md#semelstorenearfull

      - alert: SemelStoreRefusing
        expr: |
          sum by (cluster, namespace, job) (
            rate(semel_requests_total{outcome="store_unavailable"}[2m])
            and on (cluster, namespace, job, instance) semel_store_up == 1
          ) > 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: The store answers, but requests are refused because it is full, slow or short of replicas.
          runbook: docs/runbook.md#semelstorerefusing

      - alert: SemelStoreDataLost
        expr: sum by (cluster, namespace, job) (increase(semel_store_data_lost_total[30m])) > 0
        labels: { severity: critical }
        annotations:
          summary: The store has lost data. Keys that no running gateway remembered can run again.
          runbook: docs/runbook.md#semelstoredatalost

      - alert: SemelStoreEvicting
        expr: max by (cluster, namespace, job) (increase(semel_store_evicted_keys_total[30m])) > 0
        labels: { severity: critical }
        annotations:
          summary: Redis is evicting keys. New keys are refused, and old ones can run again.
          runbook: docs/runbook.md#semelstoreevicting

  - name: semel-upstreams
    rules:
      # Under the default budget, retries stop at a fifth of requests.
      - alert: SemelRetrySpike
        expr: |
          sum by (cluster, namespace, job) (rate(semel_retries_total[5m])) > 0.1 * sum by (cluster, namespace, job) (rate(semel_requests_total[5m]))
          and sum by (cluster, namespace, job) (increase(semel_retries_total[5m])) >= 30
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Semel makes more than one retry for every ten requests.
          runbook: docs/runbook.md#semelretryspike

      - alert: SemelRetryBudgetExhausted
        expr: sum by (cluster, namespace, job, upstream) (rate(semel_retry_budget_exhausted_total[2m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Upstream {{ $labels.upstream }} fails more often than its retry budget covers."
          runbook: docs/runbook.md#semelretrybudgetexhausted

      # A failing target's breaker swings between open and half_open, so this asks whether it is closed.
      - alert: SemelBreakerOpen
        expr: count by (cluster, namespace, job, upstream, target) (semel_breaker_state{state="closed"} == 0)
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "The breaker of {{ $labels.target }} in upstream {{ $labels.upstream }} is open."
          runbook: docs/runbook.md#semelbreakeropen

      - alert: SemelTargetUnhealthy
        expr: count by (cluster, namespace, job, upstream, target) (semel_target_healthy == 0)
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.target }} in upstream {{ $labels.upstream }} fails its health checks."
          runbook: docs/runbook.md#semeltargetunhealthy

      - alert: SemelUpstreamFailing
        expr: |
          sum by (cluster, namespace, job, route) (rate(semel_requests_total{outcome=~"circuit_open|upstream_.+"}[2m]))
          / sum by (cluster, namespace, job, route) (rate(semel_requests_total[2m])) > 0.05
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the requests to route {{ $labels.route }} get no response from the backend."
          runbook: docs/runbook.md#semelupstreamfailing

      - alert: SemelBackendErrors
        expr: |
          sum by (cluster, namespace, job, route) (rate(semel_requests_total{outcome=~"executed|passed", status="5xx"}[5m]))
          / sum by (cluster, namespace, job, route) (rate(semel_requests_total[5m])) > 0.05
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The backend gives 5xx to {{ $value | humanizePercentage }} of the requests to route {{ $labels.route }}."
          runbook: docs/runbook.md#semelbackenderrors

  - name: semel-gateways
    rules:
      # A target is known for a gateway by what it exported before, so the job may have any name.
      - alert: SemelGatewayDown
        expr: up == 0 and on (cluster, namespace, job, instance) max_over_time(semel_info[1d])
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "Gateway {{ $labels.instance }} does not answer Prometheus."
          runbook: docs/runbook.md#semelgatewaydown

      # When pods are deleted their targets vanish, and no up is left to be 0. A service is remembered for a day.
      - alert: SemelServiceDown
        expr: |
          group by (cluster, namespace, job) (max_over_time(semel_info[1d]))
          unless on (cluster, namespace, job) semel_info
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No gateway of {{ $labels.job }} is left."
          runbook: docs/runbook.md#semelservicedown

      - alert: SemelOverloaded
        expr: sum by (cluster, namespace, job) (rate(semel_requests_total{outcome="overloaded"}[2m])) > 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: Requests are refused because a gateway is at a limit.
          runbook: docs/runbook.md#semeloverloaded

      - alert: SemelSlow
        expr: histogram_quantile(0.99, sum by (cluster, namespace, job, le) (rate(semel_added_latency_seconds_bucket[5m]))) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Semel adds over 100 ms to more than one request in a hundred.
          runbook: docs/runbook.md#semelslow

      - alert: SemelReloadRefused
        expr: semel_config_current == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Gateway {{ $labels.instance }} refused its new configuration, and runs the old one."
          runbook: docs/runbook.md#semelreloadrefused

      - alert: SemelLogLinesDropped
        expr: increase(semel_log_lines_dropped_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "Gateway {{ $labels.instance }} drops log lines, because its output is not read fast enough."
          runbook: docs/runbook.md#semelloglinesdropped
