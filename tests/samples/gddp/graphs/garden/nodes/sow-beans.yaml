schema_version: '1.0'
schema_type: node
node_id: sow-beans
title: Sow the beans
type: capability
why: They need ten weeks
depends_on:
- dig-beds
acceptance_criteria:
- id: rows
  criterion: Three rows are sown and marked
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
