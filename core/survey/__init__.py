"""Looks at a band and says what is in it: lines, humps and channels."""
