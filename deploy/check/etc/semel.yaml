upstreams:
  default: { targets: [http://127.0.0.1:9000] }
routes:
  - upstream: default
accessLog: false
# Under emulation, a cold JVM needs more than the default for a store call, and a warm-up times out.
store: { timeout: 30s }
warmup: 0s
