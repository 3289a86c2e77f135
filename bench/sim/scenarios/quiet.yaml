about: A call every 2 s, and all fail for 5 to 15 min
rate: 0.5
latency: 10ms
fail: 0.5%
phases:
  - for: 60s..61s
  - for: 5m..15m
    fail: 100%
  - for: 120s
