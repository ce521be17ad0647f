"""The machine: files, git, processes, the sandbox and locks."""
