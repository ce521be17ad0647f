"""When each gate has passed, and what it needs if it has not. All pure."""
