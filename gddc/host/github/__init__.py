"""GitHub's API, as far as gddc uses it. All but `address` need the extra `github`."""
