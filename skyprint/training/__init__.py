"""Recipes, run folders and pipelines around LightningCLI."""
