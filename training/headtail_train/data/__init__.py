"""Labelled text: its file formats, its words and pieces, and its batches."""
