"""Do the checks do their job? Their examples, their blind spots, and their slips."""
