name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup update stable
      - run: cargo test --locked --no-fail-fast
      # The end-to-end suite needs Unix, so on Windows this is what runs the program itself.
      - name: Run both demos
        if: ${{ !cancelled() }}
        run: |
          cargo run --locked -- demo --apply
          cargo run --locked -- demo --conventions --apply
