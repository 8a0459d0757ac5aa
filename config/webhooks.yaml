# yaml-language-server: $schema=semel.schema.json
#
# Webhooks and queue deliveries, each handled once. See docs/webhooks.md.
# The backend must still verify each sender's signature.
#   bin/semel run --config config/webhooks.yaml

listen: 127.0.0.1:8080

store:
  url: ../semel-data    # a folder, relative to this file, or a Redis URL for several gateways
  namespace: webhooks

upstreams:
  app:
    targets: ["${APP_URL:-http://127.0.0.1:9000}"]

routes:
  - name: stripe
    match: { path: /webhooks/stripe, methods: [POST] }
    upstream: app
    maxRequestBody: 1MiB
    idempotency: { preset: stripe }

  - name: github
    match: { path: /webhooks/github, methods: [POST] }
    upstream: app
    idempotency:
      preset: github
      ttl: 30d                    # a route's own settings override its preset's

  - name: shopify
    match: { path: "/webhooks/shopify/{topic}", methods: [POST] }
    upstream: app
    idempotency:
      preset: shopify
      responses:                  # tried before the preset's rules
        - when: { status: 500, bodyContains: Duplicate entry }
          then: store
          respondWith: { status: 200, body: already done }

  - name: alipay
    match: { path: /notify/alipay, methods: [POST] }
    upstream: app
    idempotency: { preset: alipay }

  - name: wechat-pay
    match: { path: /notify/wechat, methods: [POST] }
    upstream: app
    idempotency: { preset: wechat-pay-v3 }

  - name: pubsub
    match: { path: /events/pubsub, methods: [POST] }
    upstream: app
    idempotency:
      preset: pubsub-push
      onUnknown: retry            # only because this handler deduplicates by itself

  - name: cloudevents
    match: { path: /events, methods: [POST] }
    upstream: app
    idempotency: { preset: cloudevents }

  # There is no catch-all, so any other request gets a 404 and never reaches the backend.
