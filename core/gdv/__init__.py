"""GDV (corona) frames: from pixels to fractal features, and from features to a label."""
