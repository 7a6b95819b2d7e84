name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # The components are the same on every system, and need a clang for WebAssembly, so they are built once.
  components:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # `cargo xtask` fetches Node, and a clang if the runner's will not do, with micromamba.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo xtask dist
      - uses: actions/upload-artifact@v4
        with:
          name: components
          path: target/guest/products/repo-reader*.wasm
      - uses: actions/upload-artifact@v4
        with:
          name: release-portable
          path: |
            dist/*.wasm
            dist/*.tgz

  program:
    needs: components
    strategy:
      matrix:
        # The oldest Ubuntu gives the oldest glibc, and so the program that runs most widely.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    env:
      REPO_READER_COMPONENTS: components
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: components
          path: components
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo xtask dist
      - name: Read a definition with the program that was built
        run: dist/repo-reader read --ref HEAD --symbol Codec.encode
      - uses: actions/upload-artifact@v4
        with:
          name: release-${{ matrix.os }}
          path: dist/*.tar.gz

  publish:
    needs: program
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: release-*
          merge-multiple: true
      - run: sha256sum ./*.tar.gz ./*.tgz ./*.wasm > SHA256SUMS
      - name: Publish the components as OCI artefacts
        run: |
          cargo install --locked wkg
          echo "$GH_TOKEN" | docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin
          for component in ./*.wasm; do
            name=$(basename "$component" .wasm)
            wkg oci push "ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/$name:${GITHUB_REF_NAME#v}" "$component"
          done
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*.tar.gz ./*.tgz ./*.wasm SHA256SUMS
