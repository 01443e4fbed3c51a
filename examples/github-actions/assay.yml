# Copy to .github/workflows/. First write the baseline, and commit it:
#   assay try --suite quick@1 --arm detector.toml --save-baseline assay-baseline.json
name: Assay
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false
      - name: Install Assay
        # Put the release that wrote the baseline in place of "latest".
        run: go install github.com/assaybench/assay/cmd/assay@latest
      - name: Install your detector
        run: pipx install .
      - name: Restore the suite's commits
        id: commits
        uses: actions/cache/restore@v4
        with:
          path: ~/.cache/assay
          key: assay-quick-1
      - name: Check the detector against its baseline
        # This adds the cases that moved to the job's summary.
        run: assay try --suite quick@1 --arm detector.toml --baseline assay-baseline.json
      - name: Keep the suite's commits, even if the check failed
        if: ${{ !cancelled() && steps.commits.outputs.cache-hit != 'true' }}
        uses: actions/cache/save@v4
        with:
          path: ~/.cache/assay
          key: assay-quick-1
