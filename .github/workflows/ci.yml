name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: requirements/dev.txt
      - name: Let tests make namespaces of their own, for a full disk and a Ray cluster
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  # `ci` uses a base that is made from the runner's own Python. This job uses what users get.
  engines:
    name: The official base on ${{ matrix.engine }}
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    # No container of ours has run on Podman yet, so that job reports and does not block.
    continue-on-error: ${{ matrix.engine == 'podman' }}
    strategy:
      fail-fast: false
      matrix:
        engine: [docker, nested, podman]
    defaults:
      run:
        shell: bash
    env:
      CODEGENIE: .venv/bin/codegenie
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: requirements/dev.txt
      - run: make .venv/dev.installed
      - name: Name the official base, so that a failed pull cannot fall back to the local one
        run: |
          base=$(.venv/bin/python -c 'from codegenie.sandbox.images import DEFAULT_BASE; print(DEFAULT_BASE)')
          echo "CODEGENIE_BASE_IMAGE=$base" >>"$GITHUB_ENV"
      - name: Require cgroup v2
        run: test "$(docker info --format '{{.CgroupVersion}}')" = 2
      - name: Start the nested engine of compose.yaml
        if: matrix.engine == 'nested'
        run: |
          docker compose build
          docker compose up --detach --wait engine
          test "$(docker compose exec -T engine docker -H unix:///var/run/docker.sock info -f '{{.CgroupVersion}}')" = 2
          echo "CODEGENIE=docker compose run --rm -T runner" >>"$GITHUB_ENV"
      - name: Start Podman
        if: matrix.engine == 'podman'
        run: |
          systemctl --user start podman.socket
          echo "DOCKER_HOST=unix:///run/user/$(id -u)/podman/podman.sock" >>"$GITHUB_ENV"
      - name: Build the images
        run: $CODEGENIE images --build --format table
      - name: Require every limit, and every tool in the base
        run: $CODEGENIE doctor | tee /dev/stderr | jq --exit-status 'all(.findings[]; .status == "ok")'
      - name: Run the selftest
        run: $CODEGENIE selftest --format table
      - name: Run bundled cases
        run: $CODEGENIE run --task-class vuln-remediation --cases '00[1-5]-*' --sut oracle --fail-under 1 --format table
      - name: Run the sandbox's conformance tests
        if: matrix.engine != 'nested'
        run: .venv/bin/pytest tests/sandbox/test_box.py tests/sandbox/test_tools.py
