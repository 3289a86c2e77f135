# The shop's Spring settings.
server:
  port: 8080
spring:
  application.name: café
resilience4j.circuitbreaker:
  configs:
    default:
      slidingWindowSize: 20
      failureRateThreshold: 33.3
      waitDurationInOpenState: 5s
      ignoreExceptions:
        - com.example.NotFound
  instances:
    payments:
      minimum-number-of-calls: 10
      slowCallDurationThreshold: 1500
    stock:
      slidingWindowType: TIME_BASED
      waitDurationInOpenState: PT2S
      enableExponentialBackoff: true
      exponentialBackoffMultiplier: 2
      exponentialMaxWaitDurationInOpenState: 1m
resilience4j:
  retry:
    instances:
      payments:
        maxAttempts: 4
        waitDuration: 100ms
  bulkhead.instances.payments.maxConcurrentCalls: 10
  ratelimiter:
    instances:
      stock:
        limitForPeriod: 6
        limitRefreshPeriod: 500ms
  timelimiter:
    instances:
      payments:
        timeoutDuration: 2s
