"""What the monitor and the dashboard know of streams, and the terminal's view of it."""
