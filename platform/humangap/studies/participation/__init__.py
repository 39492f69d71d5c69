"""A participant's way through a study, from consent to leaving."""
