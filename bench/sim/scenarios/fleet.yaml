about: 300 instances return to a server that has restarted cold
rate: 3000
instances: 300
latency: 10ms
fail: 0.5%
timeout: 1s
server:
  capacity: 4500
  queue: 3s
  collapse_at: 500ms
  collapse_to: 50%
  warm_up: 10000
phases:
  - for: 60s..61s
  - for: 30s..90s
    fail: 100%
    fail_after: 1ms
  - for: 120s
