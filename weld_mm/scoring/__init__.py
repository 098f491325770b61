"""Scores, thresholds, plots and pictures, made from calls and labels. No torch."""
