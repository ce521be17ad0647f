schema_version: '1.0'
schema_type: node
node_id: dig-beds
title: Dig the beds
type: capability
why: The ground is packed clay
depends_on: []
acceptance_criteria:
- id: depth
  criterion: Each bed is a spade deep
constraints: []
allowed_execution_modes:
- human
required_artifacts:
- decision.md
- result-summary.md
status: pending
priority: medium
unlocks:
- sow-beans
- lay-hose
