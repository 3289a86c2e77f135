about: After a slow spell, the callers' own retries keep a server overloaded
rate: 100
latency: 10ms
fail: 0.5%
timeout: 1s
retry:
  attempts: 3
  backoff: 100ms
server:
  capacity: 150
  queue: 3s
phases:
  - for: 60s..61s
  - for: 5s..15s
    capacity: 20%
  - for: 120s
