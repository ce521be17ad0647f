schema_version: '1.0'
schema_type: project_graph
project_id: tides
project_name: Tides
description: Tide tables for a small harbour, worked out from the log of the gauge
  on its pier
repo: acme/tides
blueprint:
  vision: Nobody runs aground
  architecture_notes: 'Two steps: log → heights → table.

    Heights are in centimetres.

    '
  major_capabilities:
  - a weekly sheet (print-table)
graph_version: '1.0'
created_at: 2025-04-01
last_updated: '2025-04-09'
nodes_dir: nodes/
nodes:
- id: read-gauge
  title: Parse the gauge's log
  status: complete
  type: capability
- id: print-table
  title: Print a week of tides
  status: complete
  type: capability
execution_policy:
  default_executor: jules
  max_concurrent_jobs: 1
  retry_budget: 2
  artifact_gate_enforced: true
