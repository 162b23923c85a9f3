- id: grade
  name: grade
  description: Lint, prove and rescore the markscheme suites that a commit touches.
  entry: grade hook
  language: python
  # A commit that only deletes files passes none, and may still break a suite.
  always_run: true
  # Otherwise pre-commit hides the warnings of a hook that passes.
  verbose: true
  require_serial: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
