"""Images, labels and models on disk."""
