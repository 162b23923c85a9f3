"""Get answers: providers, the budget, the pool of calls, and the rehearsals before real money."""
