"""Trains, distils and exports the models that headtail runs."""
