name: [[name]]

on:
  schedule:
    - cron: "[[schedule]]"
[[warming]]
  workflow_dispatch:

permissions:
[[permissions]]

# Shared by both routines, so that they never overlap.
concurrency:
  group: tidewatch-auto
  cancel-in-progress: false

jobs:
  tidy:
    runs-on: ubuntu-latest
    timeout-minutes: 120
[[matrix]]
    env:
      # The git address that tidewatch is built from, and a tag or commit to hold it to.
      SOURCE: [[source]]
      REVISION: ${{ vars.TIDEWATCH_REVISION }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          repository: [[repo]]
          token: [[token]]
          fetch-depth: 0
          persist-credentials: false
      - id: built
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/tidewatch
          key: tidewatch-${{ runner.os }}-${{ env.SOURCE }}-${{ env.REVISION }}
      - name: Install tidewatch
        if: steps.built.outputs.cache-hit != 'true'
        working-directory: ${{ runner.temp }}
        run: |
          rustup update stable
          cargo install --locked --git "${SOURCE:?set the repository variable TIDEWATCH_SOURCE}" ${REVISION:+--rev "$REVISION"} tidewatch
      # With what was read before, a run costs few points, and a large repository's first sync goes on where it stopped.
      - uses: actions/cache/restore@v4
        with:
          path: ~/.cache/tidewatch
          key: tidewatch-cache-[[repo]]-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: tidewatch-cache-[[repo]]-
      - name: Tidy
        if: github.event.schedule != '[[midweek]]'
        env:
          GH_REPO: [[repo]]
          GH_TOKEN: [[token]]
          TIDEWATCH_NOTIFY_WEBHOOK: ${{ secrets.TIDEWATCH_WEBHOOK }}
        run: tidewatch [[arguments]] --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/cache/save@v4
        with:
          path: ~/.cache/tidewatch
          key: tidewatch-cache-[[repo]]-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Keep the log, and the journal for undo
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: [[name]]-${{ github.run_attempt }}-${{ strategy.job-index }}
          path: |
            .git/tidewatch/runs/
            .claude-tweaks/pipelines/*-tidy-standalone/
          include-hidden-files: true
          if-no-files-found: ignore
