"""Explaining syntax errors and recovering from them. It is imported only when a file has one."""
