# Lies under every preset. A sender signs each delivery anew and retries by itself, and only an acknowledgement is kept.
caller: none
fingerprint: false
retryReleased: false
responses:
  - { when: { status: [502, 504] }, then: unknown }
  - { when: {}, then: release }
