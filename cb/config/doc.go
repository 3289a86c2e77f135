// Package config makes breakers, sets, pools and stacks from a YAML file, and
// changes them in place when the file changes.
//
//	defaults:
//	  open_max: 30s
//	breakers:
//	  payments: {failure_rate: 25%, stall: 500ms}
//	stacks:
//	  payments: {timeout: 2s, attempts: 3}
//
// It also reads the resilience4j blocks of a Spring application.yml.
//
// [Read] and [Parse] turn a file into checked, plain data. A [Loader] keeps a
// registry in step with it:
//
//	loader := config.NewLoader(registry.New())
//	report, err := loader.Load("breakers.yaml")
//	payments, err := loader.Stack("payments")
//
// Loading again applies all or nothing, and keeps each breaker's state. Every
// mistake is an [*Error] with its line. docs/config.md lists the keys.
package config
