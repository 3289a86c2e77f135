version: "2"

run:
  tests: true
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - usestdlibvars
  settings:
    testifylint:
      disable: [float-compare, require-error]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]
