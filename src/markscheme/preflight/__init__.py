"""What to do before a paid run: `grade preflight` works through a checklist, and `grade audit` asks for a review."""
