"""Files and pipes as streams of sample blocks. `sources.open_recording` is the way in."""
