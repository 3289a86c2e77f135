about: Every call of a busy caller fails, for 10 ms
rate: 5000
latency: 10ms
fail: 0.5%
phases:
  - for: 60s..61s
  - for: 10ms
    fail: 100%
  - for: 120s
