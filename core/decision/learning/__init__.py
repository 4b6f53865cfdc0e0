"""Keeps a rule in step with the window: when to slide, when to forget, and when to fit anew."""
