# Builds binaries for a tag such as v0.1.0, and attaches them to a draft release.
name: release

on:
  push:
    tags: ["v[0-9]*"]

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    permissions:
      contents: read
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install a C compiler for static binaries
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -q
          sudo apt-get install -qy musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >> "$GITHUB_ENV"
      - name: Build
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET"
          cargo +stable build --release --locked --package gatedrift --target "$TARGET"
      - name: Try the binary outside the checkout
        run: |
          PATH="$PWD/target/$TARGET/release:$PATH"
          cd "$(mktemp -d)"
          if [[ $(gatedrift --version) != "gatedrift ${GITHUB_REF_NAME#v}" ]]; then
            echo "::error::the tag is not the version in Cargo.toml"
            exit 1
          fi
          gatedrift init
          gatedrift run matrices/demo.toml
      - name: Gather the release's files
        run: |
          mkdir dist
          cp "target/$TARGET/release/gatedrift" README.md LICENSE-* dist
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
      - name: Pack
        run: |
          # A Mac runs campaigns in a container, which needs the Linux binary for its processor.
          for processor in aarch64 x86_64; do
            cp "$processor-unknown-linux-musl/gatedrift" "$processor-apple-darwin/gatedrift-linux"
          done
          for target in *-*-*; do
            name="gatedrift-$GITHUB_REF_NAME-$target"
            mv "$target" "$name"
            # Artifacts lose their modes.
            chmod +x "$name"/gatedrift*
            tar -czf "$name.tar.gz" "$name"
          done
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*.tar.gz SHA256SUMS
