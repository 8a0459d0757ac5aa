# WeChat Pay repeats a payment notification for 24 hours and 4 minutes, until return_code is SUCCESS.
key: xml:/xml/transaction_id
wait: 3s
retryWindow: 24h4m
ttl: 3d
responses:
  - { when: { status: 2xx, xml: { /xml/return_code: SUCCESS } }, then: store }
