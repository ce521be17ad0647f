"""What a job may see, and the start of its command within those bounds."""
