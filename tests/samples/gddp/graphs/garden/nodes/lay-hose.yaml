schema_version: '1.0'
schema_type: node
node_id: lay-hose
title: Lay the hose
type: capability
why: July is dry
depends_on:
- dig-beds
acceptance_criteria:
- id: reach
  criterion: Water reaches the far bed
constraints: []
allowed_execution_modes:
- human
required_artifacts:
- decision.md
- result-summary.md
status: pending
priority: medium
unlocks:
- harvest
