MODULES   := . cb/cbgrpc cb/cbredis cb/cbprom cb/cbotel bench/peers integration
PUBLISHED := . cb/cbgrpc cb/cbredis cb/cbprom cb/cbotel
CORE      := ./bucket ./ring ./cb ./fuzz
PLATFORMS := linux/arm64 linux/386 windows/amd64 darwin/arm64 js/wasm wasip1/wasm
EXPLORE   := -tags quickbreak_explore
FUZZTIME  ?= 10m

BIN        := $(CURDIR)/bin
LINT       := $(BIN)/golangci-lint
ACTIONLINT := $(BIN)/actionlint

# each runs a command in every module of a list, and stops at the first failure.
each = for module in $(1); do (cd $$module && $(2)) || exit 1; done

.DEFAULT_GOAL := help
.PHONY: help test test-race test-386 test-portable vet lint tidy-check cross vuln ci \
	explore fuzz stress mutants protection release

help: ## List the targets
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 16

test: ## Run every module's tests, and a seeded share of the fuzzing and exploring
	@$(call each,$(filter-out integration,$(MODULES)),go test ./...)
	@go test $(EXPLORE) ./fuzz/explore
	@scripts/test-showing-skips integration

test-race: ## Run the tests under the race detector
	@$(call each,$(filter-out bench/peers,$(MODULES)),go test -race ./...)

test-386: ## Run the root module's tests on 32 bits
	GOARCH=386 go test ./...

test-portable: ## Run the core's tests without the runtime's processor pinning
	go test -tags quickbreak_portable $(CORE)

vet: ## Run go vet in every module
	@$(call each,$(MODULES),go vet ./...)
	go vet $(EXPLORE) ./...
	go vet -tags quickbreak_portable $(CORE)

lint: $(LINT) $(ACTIONLINT) ## Run golangci-lint in every module, and actionlint
	@$(call each,$(MODULES),$(LINT) run)
	$(LINT) run --build-tags quickbreak_explore ./internal/... ./fuzz/...
	$(ACTIONLINT)

tidy-check: ## Check that every go.mod is tidy
	@$(call each,$(MODULES),go mod tidy -diff)

cross: ## Compile the published modules for other platforms
	@for platform in $(PLATFORMS); do echo $$platform; \
		$(call each,$(PUBLISHED),GOOS=$${platform%/*} GOARCH=$${platform#*/} go build ./...); done

vuln: ## Run govulncheck, which needs the internet
	@$(call each,$(PUBLISHED),go run golang.org/x/vuln/cmd/govulncheck@latest ./...)

ci: test vet lint tidy-check test-race test-386 test-portable cross mutants ## All that a change must pass

explore: ## Explore interleavings far deeper than make test does
	go test $(EXPLORE) -timeout 0 ./fuzz/explore -deep

fuzz: ## Run each fuzz target for FUZZTIME (10m)
	scripts/fuzz $(FUZZTIME)

stress: ## Make a billion contended calls under the race detector
	go test -race -timeout 0 -run '^TestStress$$' -v ./fuzz -calls 1000000000

mutants: ## Plant each known bug and show which harness catches it
	go run ./fuzz/mutants

protection: ## Compare harm in outages with the peers'
	cd bench/peers && go test -timeout 0 -run TestProtection -v . -protection

release: ## Tag every published module: make release VERSION=v0.1.0
	scripts/release "$(VERSION)" "$(PUBLISHED)" "$(MODULES)"

$(LINT):
	GOBIN=$(BIN) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

$(ACTIONLINT):
	GOBIN=$(BIN) go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12

include bench/bench.mk
