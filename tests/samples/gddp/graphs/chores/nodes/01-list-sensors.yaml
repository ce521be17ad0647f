schema_version: '1.0'
schema_type: node
node_id: 01-list-sensors
title: List the sensors
type: capability
why: Two of them have no label
depends_on: []
acceptance_criteria:
- id: all-listed
  criterion: Each sensor has a line
constraints: []
allowed_execution_modes:
- local_subprocess
required_artifacts:
- reports/sensors.md
status: provisional
priority: medium
unlocks: []
