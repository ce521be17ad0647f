title: Export notes as CSV
why: People move their notes to a spreadsheet.
depends_on: [edit]
paths: [notes/commands/export.py, tests/test_export.py, features/export_csv.feature]
acceptance_criteria:
  - The header row is id,note
  - {id: quoting, criterion: Commas survive, command: python3 -m unittest tests.test_export}
