"""The rule for channels with memory: echoes, tones, narrow noise and bursts."""
