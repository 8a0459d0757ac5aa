# Alipay repeats a notification for about 25 hours, until the body of the answer is exactly "success".
key: form:notify_id
wait: 1s
retryWindow: 25h
ttl: 3d
responses:
  - { when: { status: 2xx, bodyEquals: success }, then: store }
