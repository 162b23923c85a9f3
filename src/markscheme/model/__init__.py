"""The types that every layer passes: answers, findings, reports and paths."""
