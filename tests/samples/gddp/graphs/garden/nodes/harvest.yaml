schema_version: '1.0'
schema_type: node
node_id: harvest
title: Pick the beans
type: capability
why: Old pods turn tough
depends_on:
- sow-beans
- lay-hose
acceptance_criteria:
- id: weighed
  criterion: The crop's weight is in decision.md
constraints: []
allowed_execution_modes:
- human
required_artifacts:
- decision.md
- result-summary.md
status: pending
priority: medium
unlocks: []
