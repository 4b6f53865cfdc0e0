"""Bytes to values and back: messages, GNU Radio, recordings and framing."""
