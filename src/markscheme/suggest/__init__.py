"""Proposes checks and prints them as source text."""
