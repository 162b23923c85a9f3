"""Arms or answer files side by side, with what so small an exam can and cannot show."""
