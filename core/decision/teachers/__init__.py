"""Where known symbols come from: the caller, a sync word, or the symbols' own clusters."""
