"""The data of the biomed models."""
