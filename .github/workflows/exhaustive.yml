name: Exhaustive

on:
  workflow_dispatch:
    inputs:
      backend:
        description: Backend. cuda_c and triton run on the GPU runner, the others on hosted runners.
        type: choice
        options: [c, llvm_ir, mlir, opencl_c, cuda_c, triton]
      ops:
        description: Ops, separated by spaces. Empty means all.
        type: string
      shards:
        description: Number of jobs that share the 2^32 inputs.
        type: choice
        options: ["1", "2", "4", "8", "16", "32", "64"]
        default: "8"

permissions:
  contents: read

env:
  BACKEND: ${{ inputs.backend }}
  OPS: ${{ inputs.ops }}
  COUNT: ${{ inputs.shards }}

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    outputs:
      shards: ${{ steps.count.outputs.shards }}
    steps:
      - if: (inputs.backend == 'cuda_c' || inputs.backend == 'triton') && vars.GPU_RUNNER == ''
        run: |
          echo "::error::$BACKEND needs a GPU runner; put its label in the variable GPU_RUNNER"
          exit 1
      - id: count
        run: echo "shards=[$(seq -s , "$COUNT")]" >> "$GITHUB_OUTPUT"

  cpu:
    needs: plan
    if: inputs.backend != 'cuda_c' && inputs.backend != 'triton'
    runs-on: ubuntu-latest
    container: python:3.11-bookworm # Debian, for its mlir-22-tools
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.plan.outputs.shards) }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - run: make tools
      - shell: bash
        run: |
          read -ra ops <<< "$OPS"
          .venv/bin/opatlas verify --backend "$BACKEND" --require "$BACKEND" --dtype f32 \
            --exhaustive --shard "$PART/$COUNT" --save -- "${ops[@]}"
        env:
          PART: ${{ matrix.shard }}
      - if: ${{ !cancelled() }}
        uses: ./.github/actions/hand-over-records
        with:
          part: ${{ matrix.shard }}

  gpu:
    needs: plan
    if: inputs.backend == 'cuda_c' || inputs.backend == 'triton'
    runs-on: ${{ vars.GPU_RUNNER }}
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.plan.outputs.shards) }}
    env:
      CUDA: ${{ vars.GPU_CUDA || '13' }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: make gpu-venv
      - shell: bash
        run: |
          read -ra ops <<< "$OPS"
          ".venv-cuda$CUDA/bin/opatlas" verify --backend "$BACKEND" --require "$BACKEND" \
            --dtype f32 --exhaustive --shard "$PART/$COUNT" --save -- "${ops[@]}"
        env:
          PART: ${{ matrix.shard }}
      - if: ${{ !cancelled() }}
        uses: ./.github/actions/hand-over-records
        with:
          part: ${{ matrix.shard }}
