"""Turns the events that agent programs print into what the agent said and did.

Each program has a module of its name, whose `actions` takes one event. An event of a shape that it
does not know gives nothing, so a new version of a program can hide an action but break nothing.
"""
