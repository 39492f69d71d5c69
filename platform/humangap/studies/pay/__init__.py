"""What participants are owed, and the record of what they were paid."""
