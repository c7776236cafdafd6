"""Definition 4 on arrays, with duplication, loss, extinction, ILS, a relaxed clock and error."""
