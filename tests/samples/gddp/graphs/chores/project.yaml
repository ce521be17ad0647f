schema_version: '1.0'
schema_type: project_graph
project_id: chores
project_name: Chores
description: Odd jobs in a repo whose name is not this graph's
repo: acme/weather-station
graph_version: '1.0'
created_at: 2025-04-01
last_updated: '2025-04-09'
nodes_dir: nodes/
nodes:
- id: 01-list-sensors
  title: List the sensors
  status: provisional
  type: capability
- id: 02-test-rounding
  title: Test how _to_celsius rounds
  status: ready
  type: capability
execution_policy:
  default_executor: jules
  max_concurrent_jobs: 1
  retry_budget: 2
  artifact_gate_enforced: true
