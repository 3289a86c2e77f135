# Settings for the shop's calls to its dependencies.
defaults:
  open_max: 30s
  timeout: 2s

breakers:
  payments:
    failure_rate: 0.25
    min_calls: 50
    stall: 500ms
  café-menu:
    count_window: 10
    mode: metrics-only

sets:
  shards:
    limit: 2000
    consecutive: 5
    keys:
      shard-3:
        consecutive: 10

pools:
  search:
    max_ejected: 30%
    hosts:
      - search-a:9200
      - search-b:9200

stacks:
  payments:
    attempts: 3
    bulkhead: 64
  reports:
    breaker: payments
    rate_limit: 2.5
    throttle: true
