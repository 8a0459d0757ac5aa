# Two gateways on one Redis, in front of the demo's backend, with Prometheus and Grafana. See docs/deployment.md.
# With --profile postgres, two more gateways on ports 8082 and 8083 share a PostgreSQL.
name: semel

x-semel: &semel
  build: .
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-gateway: &gateway
  <<: *semel
  environment: &environment
    SEMEL_UPSTREAM: http://orders:9000
    SEMEL_STORE: redis://redis:6379
    SEMEL_NAMESPACE: orders
    SEMEL_ADMIN_TOKEN: ${SEMEL_ADMIN_TOKEN:-}   # without one, each gateway makes its own
  mem_limit: 1g
  # Longer than shutdown.timeout. At the default of 10 s, a slow request would be cut off and left unknown.
  stop_grace_period: 30s
  # Compose stops services in the reverse order, so these two outlive the drain.
  depends_on:
    orders: { condition: service_healthy }
    redis: { condition: service_healthy }

x-postgres-gateway: &postgres-gateway
  <<: *gateway
  profiles: [postgres]
  environment:
    <<: *environment
    SEMEL_STORE: postgresql://semel@postgres:5432/semel
    SEMEL_STORE_PASSWORD: ${POSTGRES_PASSWORD:-only-for-this-demo}
  depends_on:
    orders: { condition: service_healthy }
    postgres: { condition: service_healthy }

services:
  gateway-a:
    <<: *gateway
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:9901:9901"]

  gateway-b:
    <<: *gateway
    ports: ["127.0.0.1:8081:8080", "127.0.0.1:9902:9901"]

  gateway-c:
    <<: *postgres-gateway
    ports: ["127.0.0.1:8082:8080", "127.0.0.1:9903:9901"]

  gateway-d:
    <<: *postgres-gateway
    ports: ["127.0.0.1:8083:8080", "127.0.0.1:9904:9901"]

  orders:
    <<: *semel
    command: [demo, --backend-only, --backend, "0.0.0.0:9000"]
    tmpfs: [/tmp]
    mem_limit: 256m
    healthcheck:
      test: [CMD, semel-health, "9000", /orders]

  redis:
    image: redis:7.4.12
    # An evicted or unsaved key is a request that can run twice.
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory, 256mb, --maxmemory-policy, noeviction]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 2s
      start_period: 30s

  postgres:
    image: postgres:17.12
    profiles: [postgres]
    environment:
      POSTGRES_USER: semel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-only-for-this-demo}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the image first runs a server that listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, semel]
      interval: 2s
      start_period: 30s

  prometheus:
    image: prom/prometheus:v3.16.0
    volumes: ["./deploy/prometheus:/etc/prometheus:ro"]
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:13.3.1
    environment:
      # Anyone on this machine may look, and nobody can log in with Grafana's default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/semel.json
    volumes:
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
    ports: ["127.0.0.1:3000:3000"]
    depends_on: [prometheus]

volumes:
  postgres:
  redis:
