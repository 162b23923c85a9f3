"""Before real money: a checklist that is performed, and a prompt for a reviewer."""
