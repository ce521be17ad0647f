title: Delete notes for good
depends_on: [edit]
min_color: red   # it destroys data
paths: [notes/commands/purge.py, tests/test_purge.py]
plan: |
  Add `notes purge NUMBER...`, which saves the file without those notes.
  The risk is deleting the wrong note, so one unknown number refuses the whole command.
  To roll back, delete the command. The file's format does not change.
acceptance_criteria:
  - Only the named notes go
  - One unknown number deletes nothing
