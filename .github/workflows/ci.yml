name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    # Debian packages Chromium as a plain program, where Ubuntu has only a snap.
    container: golang:1.26-bookworm
    env:
      GOFLAGS: -buildvcs=false
    steps:
      - uses: actions/checkout@v5
      - run: bash .ci/install
      - run: make ci

  vulnerabilities:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
      - run: make vuln
