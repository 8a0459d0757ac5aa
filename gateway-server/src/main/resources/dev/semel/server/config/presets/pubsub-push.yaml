# Pub/Sub waits 10 seconds and keeps a message for seven days, unless the subscription says otherwise.
# A message id is unique only within its topic, and each subscription gets its own copy.
key: [json:/subscription, json:/message/messageId]
wait: 5s
retryWindow: 7d
ttl: 8d
responses:
  - { when: { status: [200, 201, 202, 204] }, then: store }
