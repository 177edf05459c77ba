name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

env:
  BSK_RELEASE_URL: ${{ github.server_url }}/${{ github.repository }}/releases

jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    # A program needs the glibc that it was built with. This image has 2.35, the oldest that we support.
    container: ${{ startsWith(matrix.os, 'ubuntu') && 'buildpack-deps:jammy' || '' }}
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
        with:
          targets: wasm32-unknown-unknown
      - run: cargo xtask dist
      - name: Check that the program needs no glibc after 2.35
        if: runner.os == 'Linux'
        run: |
          newest=$( (objdump -T target/release/bsk | grep -o 'GLIBC_2[.0-9]*'; echo GLIBC_2.35) | sort -V | tail -1)
          test "$newest" = GLIBC_2.35
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: |
            dist/*.tar.gz
            ${{ matrix.os == 'ubuntu-24.04' && 'dist/*.zip' || '' }}

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: cargo xtask index
      - name: Check that the tag is the version
        run: test "v$(jq -r .version dist/manifest.json)" = "$GITHUB_REF_NAME"
      - run: gh release create "$GITHUB_REF_NAME" dist/* --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
