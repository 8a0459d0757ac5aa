# WeChat Pay waits 5 seconds, and repeats a notification for 24 hours and 4 minutes.
key: json:/id
wait: 3s
retryWindow: 24h4m
ttl: 3d
responses:
  - { when: { status: 2xx }, then: store }
