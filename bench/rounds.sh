#!/bin/sh
# Runs benchmarks in rounds, so that a spell of noise falls on all of them alike.
#
#   rounds.sh OUTPUT PACKAGE_FOLDER [OUTPUT PACKAGE_FOLDER]...
#
# Each round runs every package once. Packages may share an output file, which is
# replaced only if the whole run succeeds. bench.mk sets ROUNDS, BENCHTIME, CPU
# and BENCH, the last three being go test's -benchtime, -cpu and -bench.
set -eu
: "${ROUNDS:?}" "${BENCHTIME:?}" "${CPU:?}" "${BENCH:?}"

binaries=$(mktemp -d)
trap 'rm -rf "$binaries"' EXIT
trap 'exit 130' INT TERM

# each STEP PAIRS... calls STEP OUTPUT FOLDER BINARY for every pair.
each() {
	step=$1
	shift
	while [ $# -gt 0 ]; do
		"$step" "$1" "$2" "$binaries/$#.test"
		shift 2
	done
}

build() {
	go test -C "$2" -c -o "$3" .
	mkdir -p "$(dirname "$1")"
	echo "toolchain: $(go env GOVERSION)" >"$1.part"
}

measure() {
	(cd "$2" && "$3" -test.run '^$' -test.bench "$BENCH" -test.benchtime "$BENCHTIME" -test.cpu "$CPU" -test.benchmem) >>"$1.part" || {
		grep -A 8 -e '--- FAIL' "$1.part" >&2 || true
		echo "A benchmark in $2 failed; its output is in $1.part." >&2
		exit 1
	}
}

keep() {
	[ -e "$1.part" ] || return 0
	grep -q '^Benchmark' "$1.part" || {
		echo "BENCH=$BENCH matches no benchmark for $1." >&2
		exit 1
	}
	mv "$1.part" "$1"
}

each build "$@"
round=0
while [ "$round" -lt "$ROUNDS" ]; do
	round=$((round + 1))
	echo "Round $round of $ROUNDS" >&2
	each measure "$@"
done
each keep "$@"
