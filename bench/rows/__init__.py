"""Each module is a group of rows, and has a function `run(bench)`."""
