"""POCSAG pages (ITU-R M.584): batches of BCH codewords, which carry addresses and their messages."""
