# yaml-language-server: $schema=semel.schema.json
#
# One gateway beside each replica of a service, as in a Kubernetes pod. All share one Redis.
#   bin/semel run --config config/sidecar.yaml

listen: 0.0.0.0:8080              # the Service points here, and not at the app
admin:
  listen: 0.0.0.0:9901            # for probes and Prometheus; the keys API needs the token

store:
  url: ${REDIS_URL:-redis://redis:6379}
  password: ${REDIS_PASSWORD:-}
  namespace: ${SERVICE_NAME:-orders}   # one for each service

trustedProxies: [10.0.0.0/8]      # the ingress controller's range

# On SIGTERM, keep serving while the pod leaves its Service, and then drain.
# Together these must fit in terminationGracePeriodSeconds, and the app must outlive both.
shutdown:
  delay: 5s
  timeout: 25s

maxConnections: 5000
maxBufferedBytes: 64MiB

upstreams:
  app:
    targets: ["http://127.0.0.1:${APP_PORT:-9000}"]
    timeout: 20s
    freshConnections: true        # cheap on loopback, and no idle close can race a POST

routes:
  - name: health
    match: { path: /healthz, methods: [GET, HEAD] }
    upstream: app
    idempotency: false

  - name: app
    upstream: app
    maxRequestBody: 4MiB
    maxResponseBody: 1MiB
    idempotency:
      mode: ${GUARD_MODE:-enforce}   # observe forwards everything, and counts what it would have done
