upstreams:
  default: { targets: [http://127.0.0.1:9000] }
routes:
  - upstream: default
accessLog: false
