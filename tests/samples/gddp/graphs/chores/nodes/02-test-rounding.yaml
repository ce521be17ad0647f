schema_version: '1.0'
schema_type: node
node_id: 02-test-rounding
title: Test how _to_celsius rounds
type: capability
why: Halves have gone both ways
depends_on: []
acceptance_criteria:
- id: halves
  criterion: A test pins 0.5 and -0.5
constraints:
- Leave station/units/convert.py as it is
allowed_execution_modes:
- local_subprocess
required_artifacts:
- station/units/test_rounding.py
status: ready
priority: medium
unlocks: []
