- id: gddc-check
  name: gddc check
  description: Reports every problem in the graphs and the rules.
  entry: python -P -m gddc.cli.hook
  language: python
  # pre-commit does not match deleted files, and deleting a node can break the others.
  always_run: true
  pass_filenames: false
