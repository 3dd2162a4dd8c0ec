"""A run on disk: its options and inputs, its folder, resuming, migrations, folds and predictions."""
