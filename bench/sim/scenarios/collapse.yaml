about: A slow spell tips a server into thrashing, until its load drops
rate: 100
latency: 10ms
fail: 0.5%
timeout: 1s
server:
  capacity: 150
  queue: 3s
  collapse_at: 500ms
  collapse_to: 50%
phases:
  - for: 60s..61s
  - for: 5s..15s
    capacity: 20%
  - for: 120s
