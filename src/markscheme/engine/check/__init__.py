"""The static phase: resolves names, checks types and works out what each check reads."""
