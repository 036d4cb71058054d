"""Model folders, written for the engine and read back."""
