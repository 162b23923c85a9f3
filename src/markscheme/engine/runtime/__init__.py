"""What compiled checks use while they run: values, operators and the evaluation context."""
