"""What an emission may be: its clock, its keying and its recurring words."""
