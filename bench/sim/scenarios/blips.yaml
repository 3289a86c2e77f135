about: Every call fails, for 30 ms to 3 s
rate: 200
latency: 10ms
fail: 0.5%
phases:
  - for: 60s..61s
  - for: 30ms..3s log
    fail: 100%
  - for: 120s
