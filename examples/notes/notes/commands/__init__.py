"""One module for each command. Its `run` takes the arguments and gives the output lines."""
