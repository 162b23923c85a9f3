"""Explaining syntax faults and recovering from them. Imported only when a file has one."""
