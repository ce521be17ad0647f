repo: ./examples/notes   # `gddc demo` makes a git repo of its copy
