"""Forms and fields that several pages use."""
