"""Bytes in, a Plan out: read, link, validate, classify."""
