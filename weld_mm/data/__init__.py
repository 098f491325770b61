"""Labelled radiographs: reading every label format into one record type, and checking and splitting them."""
