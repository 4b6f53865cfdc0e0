"""The radiosondes that weather balloons carry."""
