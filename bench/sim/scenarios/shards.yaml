about: One shard of four is down, for 30 to 90 s
rate: 400
shards: 4
latency: 10ms
fail: 0.5%
phases:
  - for: 60s..61s
  - for: 30s..90s
    shards: 1
    fail: 100%
    fail_after: 1ms
  - for: 120s
