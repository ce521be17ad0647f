- id: gddc-check
  name: gddc check
  description: Reports every problem in the graphs and the rules.
  entry: gddc check
  language: python
  files: (^|/)(graphs/|rules\.toml$)
  pass_filenames: false
