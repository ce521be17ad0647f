schema_version: '1.0'
schema_type: project_graph
project_id: garden
project_name: Garden
description: A season on the allotment, with no code in it
repo: acme/garden
graph_version: '1.0'
created_at: 2025-04-01
last_updated: '2025-04-09'
nodes_dir: nodes/
nodes:
- id: dig-beds
  title: Dig the beds
  status: pending
  type: capability
- id: sow-beans
  title: Sow the beans
  status: pending
  type: capability
- id: lay-hose
  title: Lay the hose
  status: pending
  type: capability
- id: harvest
  title: Pick the beans
  status: pending
  type: capability
execution_policy:
  default_executor: jules
  max_concurrent_jobs: 1
  retry_budget: 2
  artifact_gate_enforced: true
