# Tests mipsc on each of its five targets, and makes an archive and a wheel for each.
# A tag such as v0.1.0 also attaches them to a draft release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, os: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, os: ubuntu-24.04-arm }
          - { target: x86_64-pc-windows-gnu, os: windows-2025 }
          - { target: aarch64-apple-darwin, os: macos-15 }
          - { target: x86_64-apple-darwin, os: macos-15-intel }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install Rust and maturin
        run: |
          rustup toolchain install "1.95-$TARGET" --profile minimal
          rustup default "1.95-$TARGET"
          pip install maturin
      - name: Test
        run: cargo test --locked --workspace
      - name: Build the wheel and the archive
        run: |
          maturin build --release --strip --out dist
          mkdir "mipsc-$TARGET"
          suffix=$([ "$RUNNER_OS" != Windows ] || echo .exe)
          cp -r "target/release/mipsc$suffix" README.md LICENSE-* asm docs "mipsc-$TARGET"
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "dist/mipsc-$TARGET.zip" "mipsc-$TARGET"
          else
            tar -czf "dist/mipsc-$TARGET.tar.gz" "mipsc-$TARGET"
          fi
      - name: Check that a Linux release needs no shared library
        if: runner.os == 'Linux'
        run: file target/release/mipsc | grep 'statically linked'
      - name: Install the wheel, and build and run craps without a linker
        run: |
          pip install dist/*.whl
          mipsc build --linker none asm/craps.s
          echo 1000000 | ./craps | grep 'won: 49$'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --title "$GITHUB_REF_NAME" dist/*
