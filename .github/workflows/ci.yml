name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
          # The guard on released items reads the commit of the release.
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
      - name: Prepare the machine
        run: |
          rustup toolchain install stable --profile minimal --component clippy,rustfmt
          rustup default stable
          # Ubuntu denies bubblewrap and Chromium the user namespaces that they need.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install stable --profile minimal --component clippy
          rustup default stable
      - run: cargo clippy --locked --workspace --all-targets -- -D warnings
      - name: Test
        # macOS has no fence. Without CI, the tests that need one, or a pinned tool, say so and skip.
        run: env -u CI cargo test --locked --workspace
      - run: cargo run --locked -- run matrices/demo.toml
