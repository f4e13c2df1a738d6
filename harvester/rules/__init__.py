"""Rules: from a rules file and a page to records."""
