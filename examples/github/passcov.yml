# Copy this to .github/workflows/passcov.yml, and fill in the two lines under `env`.
# `gate` is the check, and is enough by itself. `review` says what a pull request's own tests catch.
# `run` and `report` add the whole matrix, as a page to download.
name: passcov

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  # Where pip finds passcov: a path in your repository, or git+https://HOST/OWNER/passcov@COMMIT.
  PASSCOV_SOURCE: ./tools/passcov
  # What pip installs for your compiler and its tests.
  PROJECT: .[test]

jobs:
  gate:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install "$PASSCOV_SOURCE" --editable "$PROJECT"
      # A pull request is checked out as a merge, whose first parent is its base.
      - run: passcov gate --since HEAD^ --shard "$SHARD" --junit passcov.xml
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: passcov-gate-${{ matrix.shard }}
          path: passcov.xml

  review:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install "$PASSCOV_SOURCE" --editable "$PROJECT"
      - run: passcov review --since HEAD^ --markdown comment.md
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: passcov-review
          path: comment.md

  baseline:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        shard: [1, 2]
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
      NUMBER: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install "$PASSCOV_SOURCE" --editable "$PROJECT"
      - run: passcov baseline "parts/$NUMBER.baseline" --part "$SHARD"
      - uses: actions/upload-artifact@v6
        with:
          name: passcov-baseline-${{ matrix.shard }}
          path: parts/

  run:
    needs: baseline
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
      NUMBER: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install "$PASSCOV_SOURCE" --editable "$PROJECT"
      - uses: actions/download-artifact@v7
        with:
          pattern: passcov-baseline-*
          path: parts
          merge-multiple: true
      - run: passcov run --shard "$SHARD" --baseline parts/*.baseline --json "shards/$NUMBER.json"
      # An `unknown` verdict fails the step above, which still writes what it knows.
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: passcov-shard-${{ matrix.shard }}
          path: shards/

  report:
    needs: run
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install "$PASSCOV_SOURCE"
      - uses: actions/download-artifact@v7
        with:
          pattern: passcov-shard-*
          path: shards
          merge-multiple: true
      # The base is the result that the last push to main left in the cache.
      - uses: actions/cache/restore@v5
        with:
          path: base.json
          key: passcov-${{ github.event.pull_request.base.sha || github.event.before }}
          restore-keys: passcov-
      # An `unknown` verdict fails this step with exit 3. It still writes the result, so the steps below go on.
      - run: passcov merge shards/*.json --json result.json
      - id: report
        if: ${{ !cancelled() && hashFiles('result.json') }}
        run: |
          if [ -f base.json ]; then set -- --base base.json; fi
          passcov report result.json --html report.html --markdown comment.md "$@"
          cp result.json base.json
      - uses: actions/cache/save@v5
        if: ${{ !cancelled() && github.event_name == 'push' && steps.report.outcome == 'success' }}
        with:
          path: base.json
          key: passcov-${{ github.sha }}
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: passcov-report
          path: |
            report.html
            comment.md
            result.json
