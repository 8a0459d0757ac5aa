upstreams:
  default: { targets: [http://127.0.0.1:9000] }
routes:
  - upstream: default
accessLog: false
# Under emulation, the first connection to Redis alone takes longer than the default timeout.
store: { timeout: 30s }
warmup: 0s
