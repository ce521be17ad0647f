schema_version: "1.0"
schema_type: node

node_id: print-table
title: Print a week of tides
type: capability

why: |
  The harbour office pins one sheet to its door.
  It has room for seven days.

depends_on:
  - read-gauge

acceptance_criteria:
  - id: seven-rows
    criterion: table() gives one row a day — high water first

allowed_execution_modes:
  - jules

required_artifacts:
  - decision.md
  - graph-update.yaml

status: complete
priority: high

unlocks: []
