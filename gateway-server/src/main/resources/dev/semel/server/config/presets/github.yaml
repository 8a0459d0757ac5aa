# GitHub waits 10 seconds and never retries by itself. A redelivery, possible for three days, keeps its id.
key: header:X-GitHub-Delivery
wait: 5s
retryWindow: 3d
ttl: 7d
responses:
  - { when: { status: 2xx }, then: store }
