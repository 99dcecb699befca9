"""The recipes, as YAML."""
