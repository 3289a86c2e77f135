# Benchmark targets, included by the Makefile at the root. For example:
#   make bench BENCH=Core/window=time BENCHTIME=200ms CPU=1,2,4,8
BENCH ?= .
BENCHTIME ?= 25ms
CPU ?= 1,2
ROUNDS ?= 6
RESULTS ?= out/bench/report.txt
REF ?= HEAD

bench_rounds = BENCH='$(BENCH)' BENCHTIME='$(BENCHTIME)' CPU='$(CPU)' ROUNDS='$(ROUNDS)' sh bench/rounds.sh
bench_all = $(bench_rounds) '$(1)' bench '$(1)' bench/peers
bench_publish = go run ./bench/publish '$(RESULTS)'
bench_ref = out/bench/ref

.PHONY: bench bench-report bench-render bench-compare

bench: ## Run every benchmark and compare the implementations with benchstat (BENCH=regexp for some)
	$(call bench_all,out/bench/all.txt)
	go tool benchstat -table .name -row .fullname,/gomaxprocs -col /impl -ignore pkg -filter '-.unit:B/op' out/bench/all.txt

bench-report: ## Run every benchmark, and rewrite the figures and plots in the README and docs
	$(call bench_all,$(RESULTS))
	$(bench_publish)

bench-render: ## Rewrite those figures and plots from the last bench-report (RESULTS=file for another)
	$(bench_publish)

bench-compare: ## Compare the benchmarks in ./bench with those of a git ref (REF=HEAD)
	rm -rf $(bench_ref) && mkdir -p $(bench_ref)
	git archive -o $(bench_ref).tar '$(REF)'
	tar -xf $(bench_ref).tar -C $(bench_ref)
	$(bench_rounds) out/bench/ref.txt $(bench_ref)/bench out/bench/tree.txt bench; \
		status=$$?; rm -rf $(bench_ref) $(bench_ref).tar; exit $$status
	go tool benchstat -filter '/impl:quickbreak' ref=out/bench/ref.txt tree=out/bench/tree.txt
