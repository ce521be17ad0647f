"""What a front end can do with a project. The commands are thin layers over `App`."""
