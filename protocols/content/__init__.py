"""What frames say: bytes to fields, and who sent them. Each parser is imported by its first frame."""
