"""Moves main: landings, reverts and pushes."""
