version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gocritic
    - misspell # With no locale set, it accepts both UK and US spelling.
    - modernize
    - nilerr
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    misspell:
      ignore-rules: [mosquitto]
  exclusions:
    presets:
      - comments # A name that explains itself needs no comment.
      - std-error-handling

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - bitween

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
