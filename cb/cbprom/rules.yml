# Alerts for quickbreak's metrics. They need a scrape at least once a minute.
# A set raises one alert, however many of its breakers are affected.
groups:
  - name: quickbreak
    rules:
      # The exporter times the outage itself, so these need no "for", and a
      # breaker that closed between two scrapes starts again from zero.
      - alert: BreakerUnhealthy
        expr: quickbreak_breaker_unhealthy_seconds{set=""} >= 120
        labels:
          severity: critical
        annotations:
          summary: 'Breaker {{ $labels.name }} has not been closed for {{ $value | humanizeDuration }}'

      - alert: BreakerSetUnhealthy
        expr: quickbreak_set_unhealthy_seconds >= 120
        labels:
          severity: warning
        annotations:
          summary: 'A breaker of set {{ $labels.name }} has not been closed for {{ $value | humanizeDuration }}'

      # Trips alone do not tell flapping, since each failed probe of one long outage
      # is a trip. This counts the minutes in which a breaker both tripped and was
      # closed. One outage makes at most two: its first and its last.
      - record: name:quickbreak_breaker_unsettled_minutes:count15m
        expr: |
          count_over_time((
            quickbreak_breaker_trips_total > quickbreak_breaker_trips_total offset 1m
            and quickbreak_breaker_unhealthy_seconds < 60
          )[15m:1m])

      - alert: BreakerFlapping
        expr: name:quickbreak_breaker_unsettled_minutes:count15m{set=""} >= 5
        labels:
          severity: warning
        annotations:
          summary: 'Breaker {{ $labels.name }} keeps opening and closing'

      - alert: BreakerSetFlapping
        expr: count without (name) (name:quickbreak_breaker_unsettled_minutes:count15m{set!=""} >= 5)
        labels:
          severity: warning
        annotations:
          summary: 'Breakers of set {{ $labels.set }} keep opening and closing: {{ $value }} of them'
