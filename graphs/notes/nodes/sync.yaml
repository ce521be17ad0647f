title: How notes sync between laptops
kind: Spike
depends_on: [edit]
paths: [spikes/, docs/adr/0001-sync.md]
options: [Git, A shared folder]
