- id: bug-hunter
  name: bug-hunter
  description: Review the staged change, and stop the commit on a finding that is major or worse.
  entry: bug-hunter review --pre-commit --out-dir .bug-hunter/review
  args: [--fail-on-severity, major, --]
  language: python
  require_serial: true
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
