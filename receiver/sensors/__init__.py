"""Sensors and remotes: short bursts anywhere in a band, which are handed out as cleaned pulses."""
