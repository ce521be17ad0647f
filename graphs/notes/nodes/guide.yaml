title: Write a short guide
kind: No-code
resumable: true
paths: [docs/guide.md, README.md]
acceptance_criteria:
  - id: storage
    criterion: It says where the notes are kept
    command: grep -q NOTES_FILE docs/guide.md
