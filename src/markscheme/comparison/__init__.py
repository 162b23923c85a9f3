"""`grade compare`: arms or files of answers side by side, with what so few cases can and cannot show."""
