name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, platform: linux-amd64 }
          - { runner: macos-latest, platform: darwin-arm64 }
          - { runner: windows-latest, platform: windows-amd64, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      NAME: tidewatch-${{ github.ref_name }}-${{ matrix.platform }}
      PROGRAM: target/release/tidewatch${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup update stable && cargo build --release --locked
      - name: Run the demo
        run: '"$PROGRAM" demo --apply'
      - name: Pack
        run: |
          mkdir "$NAME"
          cp -r "$PROGRAM" README.md CHANGELOG.md docs "$NAME"
          "$PROGRAM" man > "$NAME/tidewatch.1"
          for shell in bash zsh fish; do "$PROGRAM" completions "$shell" > "$NAME/tidewatch.$shell"; done
          for file in settings plan; do "$PROGRAM" schema "$file" > "$NAME/$file.schema.json"; done
          tar czf "$NAME.tar.gz" "$NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ env.NAME }}
          path: "*.tar.gz"

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --notes "See CHANGELOG.md." ./*.tar.gz SHA256SUMS
