- id: bob-lint
  name: bob lint
  description: Checks the repository's Claude Code files. The first run builds bob.
  entry: bob lint
  language: rust
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
  pass_filenames: false
  # A hook's script can lie anywhere, and no pattern matches a file that the commit deletes.
  always_run: true

- id: bob-lint-system
  name: bob lint
  description: The same check, with the bob that is on PATH.
  entry: bob lint
  language: system
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
  pass_filenames: false
  always_run: true
