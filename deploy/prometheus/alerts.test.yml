# promtool test rules deploy/prometheus/alerts.test.yml
# Each alert is seen both quiet and firing. Values are a minute apart.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a run of unknown outcomes pages, and a single one does not
    interval: 1m
    input_series:
      - { series: 'semel_unknown_outcomes_total{job="shop", instance="a", route="pay"}', values: 0x10 1+1x20 }
      - { series: 'semel_unknown_outcomes_total{job="shop", instance="b", route="pay"}', values: 0x10 1+1x20 }
      - { series: 'semel_unknown_outcomes_total{job="shop", instance="a", route="cart"}', values: 0x10 1x20 }
    alert_rule_test:
      - { eval_time: 12m, alertname: SemelUnknownOutcomes }
      - eval_time: 17m
        alertname: SemelUnknownOutcomes
        exp_alerts:
          - exp_labels: { severity: critical, job: shop, route: pay }
            exp_annotations:
              summary: "Route pay keeps losing responses, and nobody knows whether those requests ran."
              runbook: docs/runbook.md#semelunknownoutcomes

  - name: two gateways that report the same three keys make three
    interval: 1m
    input_series:
      - { series: 'semel_unknown_keys{job="shop", instance="a"}', values: 0x4 3x20 }
      - { series: 'semel_unknown_keys{job="shop", instance="b"}', values: 0x4 3x20 }
    alert_rule_test:
      - { eval_time: 5m, alertname: SemelUnknownKeys }
      - eval_time: 6m
        alertname: SemelUnknownKeys
        exp_alerts:
          - exp_labels: { severity: critical, job: shop }
            exp_annotations:
              summary: "Unknown keys are waiting to be settled: 3."
              runbook: docs/runbook.md#semelunknownkeys

  - name: a dead gateway's claim alerts as soon as it is found
    interval: 1m
    input_series:
      - { series: 'semel_abandoned_claims_total{job="shop", instance="a", route="pay"}', values: 0x4 1x20 }
    alert_rule_test:
      - { eval_time: 4m, alertname: SemelClaimsAbandoned }
      - eval_time: 5m
        alertname: SemelClaimsAbandoned
        exp_alerts:
          - exp_labels: { severity: critical, job: shop, route: pay }
            exp_annotations:
              summary: "A gateway died with requests of route pay in flight, and their keys are unknown."
              runbook: docs/runbook.md#semelclaimsabandoned

  - name: a crash on a probed route pages only for the key that its probe leaves behind
    interval: 1m
    input_series:
      - { series: 'semel_background_probe{job="shop", instance="a", route="pay"}', values: 1x20 }
      - { series: 'semel_unknown_outcomes_total{job="shop", instance="a", route="pay"}', values: 0x4 30x16 }
      - { series: 'semel_abandoned_claims_total{job="shop", instance="a", route="pay"}', values: 0x4 8x16 }
      - { series: 'semel_unknown_keys{job="shop", instance="a"}', values: 0x4 38x5 1x10 }
      - { series: 'semel_unknown_keys_overdue{job="shop", instance="a"}', values: 0x10 1x10 }
    alert_rule_test:
      - { eval_time: 8m, alertname: SemelUnknownOutcomes }
      - { eval_time: 8m, alertname: SemelClaimsAbandoned }
      - { eval_time: 8m, alertname: SemelUnknownKeys }
      - eval_time: 12m
        alertname: SemelUnknownKeys
        exp_alerts:
          - exp_labels: { severity: critical, job: shop }
            exp_annotations:
              summary: "Unknown keys are waiting to be settled: 1."
              runbook: docs/runbook.md#semelunknownkeys

  - name: an expiry alerts when the gauge falls silent
    interval: 1m
    input_series:
      - { series: 'semel_unknown_expired_total{job="shop", instance="a", route="pay"}', values: 0x4 1x20 }
    alert_rule_test:
      - { eval_time: 4m, alertname: SemelUnknownKeyExpired }
      - eval_time: 5m
        alertname: SemelUnknownKeyExpired
        exp_alerts:
          - exp_labels: { severity: critical, job: shop, route: pay }
            exp_annotations:
              summary: "An unknown key of route pay expired unsettled, so its repeat will run."
              runbook: docs/runbook.md#semelunknownkeyexpired

  - name: one late outcome alerts
    interval: 1m
    input_series:
      - { series: 'semel_late_outcomes_total{job="shop", instance="a", route="pay"}', values: 0x4 1x20 }
    alert_rule_test:
      - { eval_time: 4m, alertname: SemelLateOutcomes }
      - eval_time: 5m
        alertname: SemelLateOutcomes
        exp_alerts:
          - exp_labels: { severity: critical, job: shop, route: pay }
            exp_annotations:
              summary: "A key of route pay was settled before its real outcome arrived, so it may have run twice."
              runbook: docs/runbook.md#semellateoutcomes

  - name: the backend's own errors count, although they were executed
    interval: 1m
    input_series:
      - { series: 'semel_requests_total{job="shop", route="pay", outcome="executed", status="2xx"}', values: 0+60x20 }
      - { series: 'semel_requests_total{job="shop", route="pay", outcome="executed", status="5xx"}', values: 0x4 40+40x16 }
    alert_rule_test:
      - { eval_time: 6m, alertname: SemelBackendErrors }
      - eval_time: 15m
        alertname: SemelBackendErrors
        exp_alerts:
          - exp_labels: { severity: warning, job: shop, route: pay }
            exp_annotations:
              summary: "The backend gives 5xx to 40% of the requests to route pay."
              runbook: docs/runbook.md#semelbackenderrors

  - name: one unguarded request is enough
    interval: 1m
    input_series:
      - { series: 'semel_unguarded_total{job="shop", instance="a", route="pay"}', values: 0x4 1x20 }
    alert_rule_test:
      - { eval_time: 4m, alertname: SemelUnguardedRequests }
      - eval_time: 5m
        alertname: SemelUnguardedRequests
        exp_alerts:
          - exp_labels: { severity: critical, job: shop, route: pay }
            exp_annotations:
              summary: "Route pay forwarded keyed requests without the store, so repeats can run."
              runbook: docs/runbook.md#semelunguardedrequests

  - name: one unreadable record is enough
    interval: 1m
    input_series:
      - { series: 'semel_unreadable_records_total{job="shop", instance="a"}', values: 0x4 1x20 }
    alert_rule_test:
      - { eval_time: 4m, alertname: SemelUnreadableRecords }
      - eval_time: 5m
        alertname: SemelUnreadableRecords
        exp_alerts:
          - exp_labels: { severity: warning, job: shop }
            exp_annotations:
              summary: "Some records cannot be read, so their keys are refused."
              runbook: docs/runbook.md#semelunreadablerecords

  - name: a failover passes, and an outage pages
    interval: 1m
    input_series:
      - { series: 'semel_store_up{job="shop", instance="a"}', values: 1 0 1 1 0x10 }
      - { series: 'semel_store_up{job="shop", instance="b"}', values: 1x20 }
    alert_rule_test:
      - { eval_time: 1m, alertname: SemelStoreDown }
      - eval_time: 5m
        alertname: SemelStoreDown
        exp_alerts:
          - exp_labels: { severity: critical, job: shop }
            exp_annotations:
              summary: "Gateways that cannot reach the store: 1."
              runbook: docs/runbook.md#semelstoredown

  - name: it warns before new keys are refused
    interval: 1m
    input_series:
      - { series: 'semel_store_free_ratio{job="shop", instance="a"}', values: 0.35x9 0.25x20 }
    alert_rule_test:
      - { eval_time: 14m, alertname: SemelStoreNearFull }
      - eval_time: 15m
        alertname: SemelStoreNearFull
        exp_alerts:
          - exp_labels: { severity: warning, job: shop }
            exp_annotations:
              summary: "Only 25% of the store is free."
              runbook: docs/runbook.md#semelstorenearfull

  - name: refusals count here only while the store is up
    interval: 1m
    input_series:
      - { series: 'semel_requests_total{job="shop", instance="a", outcome="store_unavailable"}', values: 0+10x30 }
      - { series: 'semel_store_up{job="shop", instance="a"}', values: 0x9 1x20 }
    alert_rule_test:
      - { eval_time: 9m, alertname: SemelStoreRefusing }
      - eval_time: 13m
        alertname: SemelStoreRefusing
        exp_alerts:
          - exp_labels: { severity: critical, job: shop }
            exp_annotations:
              summary: "The store answers, but requests are refused because it is full, slow or short of replicas."
              runbook: docs/runbook.md#semelstorerefusing

  - name: a loss is remembered after the gateway restarts
    interval: 1m
    input_series:
      - { series: 'semel_store_data_lost_total{job="shop", instance="a"}', values: 0x4 1x2 0x30 }
    alert_rule_test:
      - { eval_time: 4m, alertname: SemelStoreDataLost }
      - eval_time: 20m
        alertname: SemelStoreDataLost
        exp_alerts:
          - exp_labels: { severity: critical, job: shop }
            exp_annotations:
              summary: "The store has lost data. Keys that no running gateway remembered can run again."
              runbook: docs/runbook.md#semelstoredatalost

  - name: only new evictions count
    interval: 1m
    input_series:
      - { series: 'semel_store_evicted_keys_total{job="shop", instance="a"}', values: 7x9 8x10 }
    alert_rule_test:
      - { eval_time: 9m, alertname: SemelStoreEvicting }
      - eval_time: 10m
        alertname: SemelStoreEvicting
        exp_alerts:
          - exp_labels: { severity: critical, job: shop }
            exp_annotations:
              summary: "Redis is evicting keys. New keys are refused, and old ones can run again."
              runbook: docs/runbook.md#semelstoreevicting

  - name: a high share counts, unless it is of very few requests
    interval: 1m
    input_series:
      - { series: 'semel_requests_total{job="shop", instance="a"}', values: 0+600x40 }
      - { series: 'semel_retries_total{job="shop", instance="a"}', values: 0+30x14 540+120x25 }
      - { series: 'semel_requests_total{job="quiet"}', values: 0+2x40 }
      - { series: 'semel_retries_total{job="quiet"}', values: 0+2x40 }
    alert_rule_test:
      - { eval_time: 14m, alertname: SemelRetrySpike }
      - eval_time: 25m
        alertname: SemelRetrySpike
        exp_alerts:
          - exp_labels: { severity: warning, job: shop }
            exp_annotations:
              summary: "Semel makes more than one retry for every ten requests."
              runbook: docs/runbook.md#semelretryspike

  - name: a burst passes, and a lasting shortfall does not
    interval: 1m
    input_series:
      - { series: 'semel_retry_budget_exhausted_total{job="shop", instance="a", upstream="orders"}', values: 0 50x9 60+10x20 }
    alert_rule_test:
      - { eval_time: 6m, alertname: SemelRetryBudgetExhausted }
      - eval_time: 17m
        alertname: SemelRetryBudgetExhausted
        exp_alerts:
          - exp_labels: { severity: warning, job: shop, upstream: orders }
            exp_annotations:
              summary: "Upstream orders fails more often than its retry budget covers."
              runbook: docs/runbook.md#semelretrybudgetexhausted

  - name: trial calls do not silence it
    interval: 1m
    input_series:
      - { series: 'semel_breaker_state{job="shop", instance="a", upstream="orders", target="app:9000", state="closed"}', values: 1x4 0x10 }
      - { series: 'semel_breaker_state{job="shop", instance="a", upstream="orders", target="app:9000", state="open"}', values: 0x4 1 0 1 0 }
      - { series: 'semel_breaker_state{job="shop", instance="a", upstream="orders", target="app:9000", state="half_open"}', values: 0x4 0 1 0 1 }
    alert_rule_test:
      - { eval_time: 6m, alertname: SemelBreakerOpen }
      - eval_time: 8m
        alertname: SemelBreakerOpen
        exp_alerts:
          - exp_labels: { severity: warning, job: shop, upstream: orders, target: "app:9000" }
            exp_annotations:
              summary: "The breaker of app:9000 in upstream orders is open."
              runbook: docs/runbook.md#semelbreakeropen

  - name: it names the target that fails
    interval: 1m
    input_series:
      - { series: 'semel_target_healthy{job="shop", instance="a", upstream="orders", target="one:9000"}', values: 1x4 0x10 }
      - { series: 'semel_target_healthy{job="shop", instance="a", upstream="orders", target="two:9000"}', values: 1x15 }
    alert_rule_test:
      - { eval_time: 6m, alertname: SemelTargetUnhealthy }
      - eval_time: 7m
        alertname: SemelTargetUnhealthy
        exp_alerts:
          - exp_labels: { severity: warning, job: shop, upstream: orders, target: "one:9000" }
            exp_annotations:
              summary: "one:9000 in upstream orders fails its health checks."
              runbook: docs/runbook.md#semeltargetunhealthy

  - name: the backend's faults count, and the clients' do not
    interval: 1m
    input_series:
      - { series: 'semel_requests_total{job="shop", instance="a", route="pay", outcome="executed"}', values: 0+60x30 }
      - { series: 'semel_requests_total{job="shop", instance="a", route="pay", outcome="key_reused"}', values: 0+20x30 }
      - { series: 'semel_requests_total{job="shop", instance="a", route="pay", outcome="circuit_open"}', values: 0x9 10+10x20 }
      - { series: 'semel_requests_total{job="shop", instance="a", route="pay", outcome="upstream_timeout"}', values: 0x9 10+10x20 }
    alert_rule_test:
      - { eval_time: 9m, alertname: SemelUpstreamFailing }
      - eval_time: 15m
        alertname: SemelUpstreamFailing
        exp_alerts:
          - exp_labels: { severity: critical, job: shop, route: pay }
            exp_annotations:
              summary: "20% of the requests to route pay get no response from the backend."
              runbook: docs/runbook.md#semelupstreamfailing

  - name: other targets that are down are not ours
    interval: 1m
    input_series:
      - { series: 'up{job="shop", instance="a"}', values: 1x4 0x30 }
      - { series: 'semel_info{job="shop", instance="a", gateway="1f"}', values: 1x4 stale }
      - { series: 'up{job="database", instance="db"}', values: 0x35 }
    alert_rule_test:
      - { eval_time: 6m, alertname: SemelGatewayDown }
      - eval_time: 30m
        alertname: SemelGatewayDown
        exp_alerts:
          - exp_labels: { severity: critical, job: shop, instance: a }
            exp_annotations:
              summary: "Gateway a does not answer Prometheus."
              runbook: docs/runbook.md#semelgatewaydown

  - name: a service whose pods all vanish pages, and one whose pods are replaced does not
    interval: 1m
    input_series:
      - { series: 'up{job="shop", instance="a"}', values: 1x4 stale }
      - { series: 'semel_info{job="shop", instance="a", gateway="1f"}', values: 1x4 stale }
      - { series: 'semel_info{job="shop", instance="b", gateway="2f"}', values: 1x4 stale }
      - { series: 'semel_info{job="blog", instance="c", gateway="3f"}', values: 1x4 stale }
      - { series: 'semel_info{job="blog", instance="d", gateway="4f"}', values: _x6 1x300 }
    alert_rule_test:
      - { eval_time: 6m, alertname: SemelServiceDown }
      - { eval_time: 10m, alertname: SemelGatewayDown }
      - eval_time: 7m
        alertname: SemelServiceDown
        exp_alerts: &shop-is-down
          - exp_labels: { severity: critical, job: shop }
            exp_annotations:
              summary: "No gateway of shop is left."
              runbook: docs/runbook.md#semelservicedown
      - { eval_time: 4h, alertname: SemelServiceDown, exp_alerts: *shop-is-down }

  - name: a job of the same name in another namespace or cluster hides no dead service
    interval: 1m
    input_series:
      - { series: 'semel_info{cluster="eu", namespace="production", job="shop", instance="a"}', values: 1x4 stale }
      - { series: 'semel_info{cluster="eu", namespace="staging", job="shop", instance="b"}', values: 1x20 }
      - { series: 'semel_info{cluster="us", namespace="production", job="shop", instance="a"}', values: 1x20 }
    alert_rule_test:
      - eval_time: 10m
        alertname: SemelServiceDown
        exp_alerts:
          - exp_labels: { severity: critical, cluster: eu, namespace: production, job: shop }
            exp_annotations:
              summary: "No gateway of shop is left."
              runbook: docs/runbook.md#semelservicedown

  - name: a busy staging does not thin out production's failures, nor does its probe excuse them
    interval: 1m
    input_series:
      - { series: 'semel_requests_total{namespace="production", job="shop", instance="a", route="pay", outcome="upstream_unreachable"}', values: 0+10x20 }
      - { series: 'semel_requests_total{namespace="staging", job="shop", instance="b", route="pay", outcome="executed"}', values: 0+9000x20 }
      - { series: 'semel_abandoned_claims_total{namespace="production", job="shop", instance="a", route="pay"}', values: 0x8 1x12 }
      - { series: 'semel_background_probe{namespace="staging", job="shop", instance="b", route="pay"}', values: 1x20 }
    alert_rule_test:
      - eval_time: 10m
        alertname: SemelUpstreamFailing
        exp_alerts:
          - exp_labels: { severity: critical, namespace: production, job: shop, route: pay }
            exp_annotations:
              summary: "100% of the requests to route pay get no response from the backend."
              runbook: docs/runbook.md#semelupstreamfailing
      - eval_time: 10m
        alertname: SemelClaimsAbandoned
        exp_alerts:
          - exp_labels: { severity: critical, namespace: production, job: shop, route: pay }
            exp_annotations:
              summary: "A gateway died with requests of route pay in flight, and their keys are unknown."
              runbook: docs/runbook.md#semelclaimsabandoned

  - name: a burst passes, and lasting overload pages
    interval: 1m
    input_series:
      - { series: 'semel_requests_total{job="shop", instance="a", outcome="overloaded"}', values: 0 50x9 60+10x20 }
    alert_rule_test:
      - { eval_time: 4m, alertname: SemelOverloaded }
      - eval_time: 15m
        alertname: SemelOverloaded
        exp_alerts:
          - exp_labels: { severity: critical, job: shop }
            exp_annotations:
              summary: "Requests are refused because a gateway is at a limit."
              runbook: docs/runbook.md#semeloverloaded

  - name: one slow request in twenty is too many
    interval: 1m
    input_series:
      - { series: 'semel_added_latency_seconds_bucket{job="shop", instance="a", le="0.1"}', values: 0+100x14 1495+95x25 }
      - { series: 'semel_added_latency_seconds_bucket{job="shop", instance="a", le="0.5"}', values: 0+100x40 }
      - { series: 'semel_added_latency_seconds_bucket{job="shop", instance="a", le="+Inf"}', values: 0+100x40 }
    alert_rule_test:
      - { eval_time: 14m, alertname: SemelSlow }
      - eval_time: 30m
        alertname: SemelSlow
        exp_alerts:
          - exp_labels: { severity: warning, job: shop }
            exp_annotations:
              summary: "Semel adds over 100 ms to more than one request in a hundred."
              runbook: docs/runbook.md#semelslow

  - name: a typo that is put right at once passes
    interval: 1m
    input_series:
      - { series: 'semel_config_current{job="shop", instance="a"}', values: 1 0 0 1 1 0x10 }
    alert_rule_test:
      - { eval_time: 2m, alertname: SemelReloadRefused }
      - eval_time: 10m
        alertname: SemelReloadRefused
        exp_alerts:
          - exp_labels: { severity: warning, job: shop, instance: a }
            exp_annotations:
              summary: "Gateway a refused its new configuration, and runs the old one."
              runbook: docs/runbook.md#semelreloadrefused

  - name: any dropped line counts
    interval: 1m
    input_series:
      - { series: 'semel_log_lines_dropped_total{job="shop", instance="a"}', values: 0x4 200x10 }
    alert_rule_test:
      - { eval_time: 4m, alertname: SemelLogLinesDropped }
      - eval_time: 5m
        alertname: SemelLogLinesDropped
        exp_alerts:
          - exp_labels: { severity: warning, job: shop, instance: a }
            exp_annotations:
              summary: "Gateway a drops log lines, because its output is not read fast enough."
              runbook: docs/runbook.md#semelloglinesdropped
