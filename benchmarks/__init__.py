"""skyprint's speed beside what users would assemble themselves, and its accuracy under harder conditions."""
