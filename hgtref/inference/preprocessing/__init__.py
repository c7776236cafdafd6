"""Gene tree preprocessing: species mapping, support collapse, decomposition and coverage."""
