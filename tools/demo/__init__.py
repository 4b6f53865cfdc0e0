"""`pfdemod demo`: real processes, whose answers are checked against what was really sent."""
