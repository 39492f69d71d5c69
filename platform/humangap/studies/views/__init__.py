"""The pages of researchers and of participants."""
