"""One module for each `pfdemod` command: its options, and a call to the code that does the work."""
