name: Nightly vuln-remediation

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Two runs that restored the same chain would fork it.
concurrency:
  group: nightly-eval-vuln
  cancel-in-progress: false

jobs:
  run:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
        with:
          python-version: "3.11"
      - name: Restore the chain
        uses: actions/cache/restore@0057852bfaa89a56745cba8c7296529d2fc39830 # v4.3.0
        with:
          path: .codegenie/eval/runs
          key: chain-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: chain-
      - name: Run, uncached
        run: make run ARGS="--no-cache --format table"
      - name: Verify the chain, and note its head
        id: verify
        if: ${{ !cancelled() }}
        shell: bash
        run: .venv/bin/codegenie verify --format table | tee -a "$GITHUB_STEP_SUMMARY"
      - name: Keep the chain for the next run
        if: ${{ !cancelled() && steps.verify.outcome == 'success' }}
        uses: actions/cache/save@0057852bfaa89a56745cba8c7296529d2fc39830 # v4.3.0
        with:
          path: .codegenie/eval/runs
          key: chain-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Keep a copy that outlives the cache
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: chain
          path: .codegenie/eval/runs
          include-hidden-files: true

  audit:
    name: Audit every case, and run the slow tests
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
        with:
          python-version: "3.11"
      - name: Let tests make namespaces and Debian images of their own
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          sudo apt-get update -qq
          sudo apt-get install -qq --no-install-recommends mmdebstrap debian-archive-keyring uidmap
      - run: make test-all ARGS="-m nightly"
