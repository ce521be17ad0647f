"""One module for each tool whose plan gddc can import."""
