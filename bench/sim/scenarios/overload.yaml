about: Traffic rises to three times a server's capacity, for 30 to 90 s
rate: 200
latency: 10ms
fail: 0.5%
timeout: 1s
server:
  capacity: 300
  queue: 3s
phases:
  - for: 60s..61s
  - for: 30s..90s
    rate: 900
  - for: 120s
