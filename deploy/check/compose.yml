# Three JVMs share one emulated processor. So they compile less, and wait longer.
x-patient: &patient
  healthcheck: { start_period: 10m, start_interval: 15s, timeout: 1m, interval: 1m }

x-java: &java
  <<: *patient
  environment: { JAVA_OPTS: "-XX:TieredStopAtLevel=1" }

x-gateway: &gateway
  <<: *java
  volumes: ["/work/check/etc:/etc/semel:ro"]

services:
  gateway-a: *gateway
  gateway-b: *gateway
  orders: *java
  redis: *patient
