title: The first version is ready
type: milestone
depends_on: [guide, search, export-csv, purge, sync]
