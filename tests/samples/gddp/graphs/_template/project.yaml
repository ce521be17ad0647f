schema_version: "1.0"
project_id: FILL_IN
repo: FILL_IN   # owner/name
nodes:
  - id: FILL_IN
