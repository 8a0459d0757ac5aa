# Under emulation a start takes minutes, and each probe a second of the only processor. Nothing else differs.
x-slow: &slow
  healthcheck: { start_period: 10m, start_interval: 15s, timeout: 1m, interval: 1m }

services:
  gateway-a: *slow
  gateway-b: *slow
  orders: *slow
  redis: *slow
