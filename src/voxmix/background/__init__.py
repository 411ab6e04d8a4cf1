"""The background that FUSED brings with it: other speakers, heard in three bands."""
