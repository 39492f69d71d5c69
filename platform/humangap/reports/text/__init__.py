"""What a report says in words: its conclusions and caveats."""
