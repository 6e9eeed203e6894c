# Tests mipsc on each of its five targets, and makes an archive and a wheel for each. It builds the workbench too.
# A tag such as v0.1.0 also attaches them all to a draft release, and publishes the workbench as the project's page.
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

  workbench:
    runs-on: ubuntu-24.04
    defaults:
      run:
        working-directory: editors/web
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install Rust
        run: |
          rustup toolchain install 1.95 --profile minimal --target wasm32-unknown-unknown
          rustup default 1.95
      - name: Build and test
        run: npm ci && npm run build && CHROMIUM=$(which google-chrome) npm test
      - uses: actions/upload-artifact@v4
        with:
          name: workbench
          path: editors/web/dist/mipsc.html

  page:
    if: github.ref_type == 'tag'
    needs: [build, workbench]
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    # The repository's settings must let tags deploy to this environment.
    environment: github-pages
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: workbench
          path: site
      - run: cp site/mipsc.html site/index.html
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site
      - uses: actions/deploy-pages@v4

  publish:
    if: github.ref_type == 'tag'
    needs: [build, workbench]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: "{*-*-*,workbench}"
          path: dist
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --title "$GITHUB_REF_NAME" dist/*
