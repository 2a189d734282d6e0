name: Publish

# Never pull_request: both of these events need write access, which keeps forks off the GPU runner.
on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: publish-${{ github.ref }}

jobs:
  gpu:
    # A job whose label no runner has would wait in the queue for a day.
    if: vars.GPU_RUNNER != ''
    runs-on: ${{ vars.GPU_RUNNER }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(vars.GPU_SHARDS || '[1]') }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Verify and benchmark
        run: make gpu CUDA="$CUDA" BACKENDS="$BACKENDS" SHARD="$((INDEX + 1))/$COUNT"
        env:
          CUDA: ${{ vars.GPU_CUDA || '13' }}
          BACKENDS: ${{ vars.GPU_BACKENDS }} # by default, cuda_c and triton
          INDEX: ${{ strategy.job-index }}
          COUNT: ${{ strategy.job-total }}
      - if: ${{ !cancelled() }} # the records of a failure say what failed
        uses: ./.github/actions/hand-over-records
        with:
          part: ${{ strategy.job-index }}

  build:
    needs: gpu
    if: ${{ !cancelled() && contains(fromJSON('["success", "skipped"]'), needs.gpu.result) }}
    runs-on: ubuntu-latest
    container: python:3.11-bookworm # Debian, for its mlir-22-tools
    timeout-minutes: 45
    permissions:
      contents: read
      pages: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - if: needs.gpu.result == 'success'
        uses: actions/download-artifact@v7
        with:
          pattern: records-*
          merge-multiple: true
          path: catalog
      - id: pages
        uses: actions/configure-pages@v6
      - name: Verify on the CPU
        run: |
          make tools
          .venv/bin/opatlas verify \
            --require c --require llvm_ir --require mlir --require opencl_c --require spirv
      - run: make site
        env:
          OPATLAS_VERIFY: all
          OPATLAS_SITE_URL: ${{ steps.pages.outputs.base_url }}/
          OPATLAS_EDIT_URI: ${{ github.server_url }}/${{ github.repository }}/edit/main/docs/
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site

  deploy:
    needs: build
    # Without a status function, a skipped GPU job would skip this one too.
    if: ${{ !cancelled() && needs.build.result == 'success' && github.ref == 'refs/heads/main' }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
