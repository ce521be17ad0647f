"""A job's private network, as its supervisor keeps it. Each part is loaded only when needed."""

PROXY_PORT = 29387
"""On the job's own loopback. No common server has it, and it lies below the ephemeral ports."""
