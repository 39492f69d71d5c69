"""What a researcher decides before a study is launched, and what that will cost."""
