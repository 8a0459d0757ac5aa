# Shopify waits 5 seconds, and retries for four hours.
# One action in a shop can raise several topics under one event id, and those are no duplicates.
key:
  anyOf:
    - [header:X-Shopify-Event-Id, header:X-Shopify-Topic]
    - header:X-Shopify-Event-Id
wait: 3s
retryWindow: 4h
ttl: 3d
responses:
  - { when: { status: 2xx }, then: store }
