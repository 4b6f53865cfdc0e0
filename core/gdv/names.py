"""The names of the features and of their sets. Commands read them without loading the numerics."""

FEATURES = tuple(
    f"{matrix}_{summary}"
    for matrix in ("beta_a", "k_a", "beta_b", "k_b")
    for summary in ("mean", "spread", "sigma")
)
PUBLISHED_SIX = tuple(name for name in FEATURES if name.startswith(("k_a", "beta_b")))
FEATURE_SETS = ("all", "best-six", "published")
