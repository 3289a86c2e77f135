about: 70% of calls fail, for 30 to 90 s
rate: 100
latency: 10ms
fail: 0.5%
phases:
  - for: 60s..61s
  - for: 30s..90s
    fail: 70%
  - for: 120s
