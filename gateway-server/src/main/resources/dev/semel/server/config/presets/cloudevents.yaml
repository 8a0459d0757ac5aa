# An id is unique within its source. Both are headers in binary mode, and in the body in structured mode.
# The specification leaves timeouts and retries to the broker.
key:
  anyOf:
    - [header:ce-source, header:ce-id]
    - [json:/source, json:/id]
wait: 5s
ttl: 7d
responses:
  - { when: { status: 2xx }, then: store }
