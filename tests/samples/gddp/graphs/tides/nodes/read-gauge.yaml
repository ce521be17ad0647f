schema_version: '1.0'
schema_type: node
node_id: read-gauge
title: Parse the gauge's log
type: capability
why: A forecast starts from measured heights, and the gauge writes them in a format
  of its own
depends_on: []
acceptance_criteria:
- id: skips-blanks
  criterion: 'A blank line is passed over (before: a crash)'
constraints:
- plain sh — nothing to install
allowed_execution_modes:
- jules
- human
required_artifacts:
- decision.md
- result-summary.md
- patch.diff
status: pending
priority: medium
unlocks:
- print-table
