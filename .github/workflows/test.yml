name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # Debian, because Ubuntu's Chromium is a snap that cannot read the tests' temporary folders.
  all:
    runs-on: ubuntu-24.04
    container:
      image: node:22-bookworm
      # The sandbox tests make namespaces.
      options: --privileged --init --shm-size 2g
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: bash .ci/run

  native:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
        with:
          targets: wasm32-unknown-unknown
      - run: cargo test --locked --workspace
      - name: Start and stop a daemon
        shell: bash
        run: |
          cargo build --locked
          target/debug/bsk daemon start --port 0
          target/debug/bsk status | cat
          target/debug/bsk daemon stop
