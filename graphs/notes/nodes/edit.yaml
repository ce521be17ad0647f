title: Edit a note
why: A typo should not cost a note its number.
paths: [notes/commands/edit.py, tests/test_edit.py, notes/__init__.py, README.md]
acceptance_criteria:
  - "`notes edit NUMBER TEXT` replaces the text and keeps the number"
  - An unknown number is refused
