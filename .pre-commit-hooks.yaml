- id: bob-lint
  name: bob lint
  description: Checks the repository's Claude Code files. It needs bob on PATH.
  entry: bob lint
  language: system
  pass_filenames: false
  # A hook's script can lie anywhere, and no pattern matches a file that the commit deletes.
  always_run: true
