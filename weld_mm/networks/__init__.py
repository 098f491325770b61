"""Networks as plain descriptions and as checkpoints, whatever their task."""
