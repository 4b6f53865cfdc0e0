"""The subcommands of `pfdemod gdv`, one to a module, and what they share."""
