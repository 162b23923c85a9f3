"""Turns the values that a traced run recorded into the words of a finding."""
