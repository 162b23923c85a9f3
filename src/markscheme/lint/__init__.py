"""Every lint rule: checks that load but cannot do their job."""
