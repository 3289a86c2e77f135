about: 20% of calls fail for 10 min, and none should be refused
rate: 1000
latency: 10ms
fail: 0.5%
phases:
  - for: 60s..61s
  - for: 10m
    fail: 20%
  - for: 120s
