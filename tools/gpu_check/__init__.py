"""The program behind tools/gpu-check."""
