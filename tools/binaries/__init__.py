"""Post-processing of a binary black hole run: its eccentricity, and waveform files for catalogues."""
