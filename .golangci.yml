version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gocognit
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
  settings:
    gocognit:
      min-complexity: 30
  exclusions:
    presets:
      - std-error-handling
    rules:
      # Fixtures name what they act on, and a table's functions share one signature.
      - path: _test\.go
        linters: [unparam]
      # Every event has the one method that the ledger calls, whether or not it can fail.
      - path: internal/ledger/rules_
        linters: [unparam]
        text: apply - result
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
