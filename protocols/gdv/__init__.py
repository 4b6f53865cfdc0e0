"""GDV images, videos, model files and messages: bytes to values and back."""
