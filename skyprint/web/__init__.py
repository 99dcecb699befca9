"""The page that `skyprint serve` shows, and its JSON API."""
