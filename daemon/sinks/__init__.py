"""Where frames go, from `decode` and the daemon alike: files, KISS, NMEA, MQTT and SiDS."""
