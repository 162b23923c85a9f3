"""Other tools' files as our rows. A module for each family; `convert` chooses among them."""
